// passes: --loop-invariant-subset-hoisting
// expect: 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %cst = arith.constant dense<0> : tensor<1xi8>
  %cst_0 = arith.constant dense<1> : vector<1xi8>
  %c0_i8 = arith.constant 0 : i8
  %cst_1 = arith.constant dense<false> : vector<1xi1>
  %0 = scf.for %arg0 = %c0 to %c2 step %c1 iter_args(%arg1 = %cst) -> (tensor<1xi8>) {
    %1 = vector.transfer_read %arg1[%c0], %c0_i8, %cst_1 {in_bounds = [true]} : tensor<1xi8>, vector<1xi8>
    %2 = arith.addi %1, %cst_0 : vector<1xi8>
    %3 = vector.transfer_write %2, %arg1[%c0] {in_bounds = [true]} : vector<1xi8>, tensor<1xi8>
    scf.yield %3 : tensor<1xi8>
  }
  %extracted = tensor.extract %0[%c0] : tensor<1xi8>
  vector.print %extracted : i8
  return
}

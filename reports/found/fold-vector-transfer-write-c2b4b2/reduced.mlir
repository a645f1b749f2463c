// passes: --canonicalize
// expect: 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %cst = arith.constant dense<0> : tensor<1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1xi32>
  %cst_1 = arith.constant dense<false> : vector<1x1xi1>
  %0 = vector.transfer_read %cst[%c0, %c0], %c1_i32, %cst_1 {in_bounds = [true, true]} : tensor<1x1xi32>, vector<1x1xi32>
  %1 = vector.transfer_write %0, %cst_0[%c0, %c0] {in_bounds = [true, true]} : vector<1x1xi32>, tensor<1x1xi32>
  %extracted = tensor.extract %1[%c0, %c0] : tensor<1x1xi32>
  vector.print %extracted : i32
  return
}

// passes: --one-shot-bufferize
// expect: 0
func.func @main() {
  %cst = arith.constant dense<0> : vector<1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1xi32>
  %cst_1 = arith.constant dense<false> : vector<1xi1>
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %cst, %cst_0[%c0], %cst_1 {in_bounds = [true]} : vector<1xi32>, tensor<1xi32>
  %extracted = tensor.extract %0[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

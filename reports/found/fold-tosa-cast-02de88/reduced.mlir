// passes: --canonicalize
// expect: 1.0
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<true> : tensor<1xi1>
  %0 = tosa.cast %cst : (tensor<1xi1>) -> tensor<1xf32>
  %extracted = tensor.extract %0[%c0] : tensor<1xf32>
  vector.print %extracted : f32
  return
}

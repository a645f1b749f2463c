// passes: --pass-pipeline="builtin.module(func.func(tosa-to-linalg))"
// expect: -inf
func.func @main() {
  %cst = arith.constant dense<0xFF800000> : tensor<2xf32>
  %0 = tosa.reduce_max %cst {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %0[%c0] : tensor<1xf32>
  vector.print %extracted : f32
  return
}

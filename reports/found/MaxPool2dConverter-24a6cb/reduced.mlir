// passes: --pass-pipeline="builtin.module(func.func(tosa-to-linalg-named))"
// expect: -inf
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0xFF800000> : tensor<1x1x1x1xf32>
  %0 = tosa.max_pool2d %cst {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  %extracted = tensor.extract %0[%c0, %c0, %c0, %c0] : tensor<1x1x1x1xf32>
  vector.print %extracted : f32
  return
}

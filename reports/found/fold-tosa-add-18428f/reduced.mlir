// passes: --canonicalize
// expect: 0.0
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<[[-2.000000e+00, 0.000000e+00]]> : tensor<1x2xf32>
  %0 = tosa.reduce_product %cst {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<1x1xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %1 = tosa.add %cst_0, %0 : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  %extracted = tensor.extract %1[%c0, %c0] : tensor<1x1xf32>
  vector.print %extracted : f32
  return
}

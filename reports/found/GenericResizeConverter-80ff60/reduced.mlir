// passes: --pass-pipeline="builtin.module(func.func(tosa-to-linalg))"
// expect: -18
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<[[[[-2]], [[0]], [[2]]]]> : tensor<1x3x1x1xi8>
  %0 = tosa.const_shape  {values = dense<[3, 2, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %1 = tosa.const_shape  {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.const_shape  {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.resize %cst, %0, %1, %2 {mode = BILINEAR} : (tensor<1x3x1x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x2x1xi32>
  %extracted = tensor.extract %3[%c0, %c0, %c0, %c0] : tensor<1x5x2x1xi32>
  vector.print %extracted : i32
  return
}

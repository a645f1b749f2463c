// passes: --sparsification-and-bufferization="parallelization-strategy=dense-outer-loop"
// expect: 0
func.func @main() {
  %cst = arith.constant dense<0> : tensor<2x1xi64>
  %cast = tensor.cast %cst : tensor<2x1xi64> to tensor<2x1xi64, #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : dense, d1 : loose_compressed) }>>
  %cst_0 = arith.constant dense<0> : tensor<2xi64>
  %cst_1 = arith.constant dense<0> : tensor<1xi64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["reduction", "parallel"]} ins(%cast, %cst_0 : tensor<2x1xi64, #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : dense, d1 : loose_compressed) }>>, tensor<2xi64>) outs(%cst_1 : tensor<1xi64>) {
  ^bb0(%in: i64, %in_2: i64, %out: i64):
    %1 = arith.addi %in_2, %in : i64
    %2 = arith.addi %out, %1 : i64
    linalg.yield %2 : i64
  } -> tensor<1xi64>
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %0[%c0] : tensor<1xi64>
  vector.print %extracted : i64
  return
}

// passes: --test-linalg-data-layout-propagation
// expect: 0
func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %cst = arith.constant dense<0> : tensor<1x2x1x2x2xi32>
  %cst_0 = arith.constant dense<0> : tensor<2x2x1xi32>
  %cst_1 = arith.constant dense<0> : tensor<1x1xi32>
  %unpack = linalg.unpack %cst outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 2] inner_tiles = [2, 2] into %cst_0 : tensor<1x2x1x2x2xi32> -> tensor<2x2x1xi32>
  %extracted_slice = tensor.extract_slice %unpack[0, 0, 0] [2, 1, 1] [1, 1, 1] : tensor<2x2x1xi32> to tensor<2x1x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>], iterator_types = ["reduction", "parallel", "parallel"]} ins(%extracted_slice : tensor<2x1x1xi32>) outs(%cst_1 : tensor<1x1xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %c0_i32 : i32
  } -> tensor<1x1xi32>
  %extracted = tensor.extract %0[%c0, %c0] : tensor<1x1xi32>
  vector.print %extracted : i32
  return
}

// passes: --linalg-block-pack-matmul="block-factors=1,2,3"
// expect: 32
func.func @main() {
  %cst = arith.constant dense<0> : tensor<1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1xi32>
  %c0 = arith.constant 0 : index
  %cst_1 = arith.constant dense<0> : tensor<1x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%cst, %cst_1 : tensor<1x1xi32>, tensor<1x1xi32>) outs(%cst_0 : tensor<1x1xi32>) {
  ^bb0(%in: i32, %in_2: i32, %out: i32):
    %1 = arith.muli %in, %in_2 : i32
    %2 = math.cttz %1 : i32
    %3 = arith.addi %out, %2 : i32
    linalg.yield %3 : i32
  } -> tensor<1x1xi32>
  %extracted = tensor.extract %0[%c0, %c0] : tensor<1x1xi32>
  vector.print %extracted : i32
  return
}

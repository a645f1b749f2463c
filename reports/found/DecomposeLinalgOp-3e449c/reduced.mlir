// passes: --test-linalg-decompose-ops
// expect: 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<1x1x1x1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1x1x1x1xi32>
  %cst_1 = arith.constant dense<1> : tensor<1x1x1x1x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d4, 0, d3, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%cst, %cst_0 : tensor<1x1x1x1x1xi32>, tensor<1x1x1x1x1xi32>) outs(%cst_1 : tensor<1x1x1x1x1xi32>) attrs =  {scheduled = 0 : i64} {
  ^bb0(%in: i32, %in_2: i32, %out: i32):
    %1 = arith.addi %in, %in_2 : i32
    %2 = arith.addi %1, %out : i32
    linalg.yield %2 : i32
  } -> tensor<1x1x1x1x1xi32>
  %extracted = tensor.extract %0[%c0, %c0, %c0, %c0, %c0] : tensor<1x1x1x1x1xi32>
  vector.print %extracted : i32
  return
}

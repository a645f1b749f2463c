// passes: --linalg-specialize-generic-ops
// expect: -1.0
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<1.000000e+00> : tensor<1x1x1xf64>
  %cst_0 = arith.constant dense<1.000000e+00> : tensor<1x1x1xf64>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<1x1x1xf64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%cst, %cst_0 : tensor<1x1x1xf64>, tensor<1x1x1xf64>) outs(%cst_1 : tensor<1x1x1xf64>) {
  ^bb0(%in: f64, %in_2: f64, %out: f64):
    %1 = arith.negf %in : f64
    %2 = arith.mulf %1, %in_2 : f64
    %3 = arith.addf %2, %out : f64
    linalg.yield %3 : f64
  } -> tensor<1x1x1xf64>
  %extracted = tensor.extract %0[%c0, %c0, %c0] : tensor<1x1x1xf64>
  vector.print %extracted : f64
  return
}

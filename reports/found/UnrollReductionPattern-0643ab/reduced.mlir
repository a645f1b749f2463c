// passes: --test-vector-unrolling-patterns
// expect: 1.0
func.func @main() {
  %cst = arith.constant dense<0.000000e+00> : vector<4xf32>
  %cst_0 = arith.constant 1.000000e+00 : f32
  %0 = vector.reduction <add>, %cst, %cst_0 : vector<4xf32> into f32
  vector.print %0 : f32
  return
}

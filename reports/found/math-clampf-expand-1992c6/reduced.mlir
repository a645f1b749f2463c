// passes: --math-expand-ops
// expect: 0.0
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant 1.000000e+00 : f32
  %0 = math.clampf %cst to [%cst, %cst_0] : f32
  vector.print %0 : f32
  return
}

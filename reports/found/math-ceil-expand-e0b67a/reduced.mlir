// passes: --math-expand-ops
// expect: -0.0
func.func @f3(%arg0: f16) -> f16 {
  %0 = math.ceil %arg0 : f16
  return %0 : f16
}
func.func @main() {
  %cst = arith.constant -7.500000e-01 : f16
  %0 = call @f3(%cst) : (f16) -> f16
  vector.print %0 : f16
  return
}

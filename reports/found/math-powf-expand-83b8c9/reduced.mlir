// passes: --math-expand-ops
// expect: ~1.0
func.func private @f3(%arg0: f64, %arg1: f64) {
  %0 = math.powf %arg0, %arg1 : f64
  vector.print %0 : f64
  return
}
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f64
  call @f3(%cst, %cst) : (f64, f64) -> ()
  return
}

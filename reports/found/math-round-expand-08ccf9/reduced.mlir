// passes: --math-expand-ops
// expect: 0.0
func.func private @f5(%arg0: f32) {
  %0 = math.round %arg0 : f32
  vector.print %0 : f32
  return
}
func.func @main() {
  %cst = arith.constant 0.49999997 : f32
  call @f5(%cst) : (f32) -> ()
  return
}

// passes: --loop-invariant-code-motion
// expect:
func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %false = arith.constant false
  scf.while : () -> () {
    scf.condition(%false)
  } do {
    %0 = arith.remsi %c0_i32, %c0_i32 : i32
    vector.print %0 : i32
    scf.yield
  }
  return
}

// passes: --test-scf-uplift-while-to-for
// expect: 1
func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %0 = scf.while (%arg0 = %c1_i32) : (i32) -> i32 {
    %1 = arith.cmpi slt, %arg0, %c1_i32 : i32
    scf.condition(%1) %arg0 : i32
  } do {
  ^bb0(%arg0: i32):
    %1 = arith.addi %arg0, %c1_i32 : i32
    scf.yield %1 : i32
  }
  vector.print %0 : i32
  return
}

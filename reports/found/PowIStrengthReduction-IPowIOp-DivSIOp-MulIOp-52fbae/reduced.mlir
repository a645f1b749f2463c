// passes: --test-math-algebraic-simplification
// expect: 0
func.func @main() {
  %c-32767_i16 = arith.constant -32767 : i16
  %c0_i16 = arith.constant 0 : i16
  %0 = arith.minsi %c-32767_i16, %c0_i16 : i16
  %c-2_i16 = arith.constant -2 : i16
  %1 = math.ipowi %0, %c-2_i16 : i16
  vector.print %1 : i16
  return
}

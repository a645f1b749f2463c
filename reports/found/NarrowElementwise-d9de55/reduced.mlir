// passes: --arith-int-range-narrowing="int-bitwidths-supported=32"
// expect: 1
func.func @main() {
  %c0_i72 = arith.constant 0 : i72
  %c51_i72 = arith.constant 51 : i72
  %c0_i128 = arith.constant 0 : i128
  %0 = arith.shrsi %c0_i72, %c0_i72 : i72
  %1 = arith.shrsi %0, %c51_i72 : i72
  %2 = arith.extui %1 : i72 to i128
  %3 = arith.cmpi uge, %2, %c0_i128 : i128
  vector.print %3 : i1
  return
}

// passes: --arith-expand
// expect: -1
func.func @main() {
  %c1_i128 = arith.constant 1 : i128
  %c0_i128 = arith.constant 0 : i128
  %0 = arith.subi %c1_i128, %c0_i128 : i128
  %c-2097153_i128 = arith.constant -2097153 : i128
  %1 = arith.floordivsi %0, %c-2097153_i128 : i128
  %2 = arith.shrui %1, %c1_i128 : i128
  %3 = arith.trunci %2 : i128 to i64
  vector.print %3 : i64
  return
}

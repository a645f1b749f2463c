// passes: --arith-emulate-wide-int="widest-int-supported=64"
// expect: 0
func.func @f2(%arg0: i128) {
  %0 = arith.shli %arg0, %arg0 : i128
  %c1_i128 = arith.constant 1 : i128
  %1 = arith.shrui %0, %c1_i128 : i128
  %2 = arith.trunci %1 : i128 to i64
  vector.print %2 : i64
  return
}
func.func @main() {
  %c0_i128 = arith.constant 0 : i128
  call @f2(%c0_i128) : (i128) -> ()
  return
}

// Range analysis widens a recursive function's argument by one step at a time, and does not come to an end.
// passes: --int-range-optimizations
// expect: 3
// affected: 22
func.func private @count(%n: i64, %end: i64) -> i64 {
  %one = arith.constant 1 : i64
  %more = arith.cmpi slt, %n, %end : i64
  %last = scf.if %more -> i64 {
    %next = arith.addi %n, %one : i64
    %rest = func.call @count(%next, %end) : (i64, i64) -> i64
    scf.yield %rest : i64
  } else {
    scf.yield %n : i64
  }
  return %last : i64
}
func.func @main() {
  %zero = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %last = func.call @count(%zero, %three) : (i64, i64) -> i64
  vector.print %last : i64
  return
}

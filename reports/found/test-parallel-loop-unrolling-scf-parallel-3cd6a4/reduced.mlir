// passes: --test-parallel-loop-unrolling="unroll-factors=2"
// expect: 4
func.func @main() {
  %c0_i64 = arith.constant 0 : i64
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %0 = scf.parallel (%arg0) = (%c1) to (%c5) step (%c1) init (%c0_i64) -> i64 {
    %c1_i64 = arith.constant 1 : i64
    scf.reduce(%c1_i64 : i64) {
    ^bb0(%arg1: i64, %arg2: i64):
      %1 = arith.addi %arg1, %arg2 : i64
      scf.reduce.return %1 : i64
    }
  }
  vector.print %0 : i64
  return
}

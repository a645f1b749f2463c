// passes: --remove-dead-values
// expect: 0
func.func private @f() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.parallel (%arg0) = (%c0) to (%c1) step (%c1) init (%c0) -> index {
    %c0_0 = arith.constant 0 : index
    scf.reduce(%c0_0 : index) {
    ^bb0(%arg1: index, %arg2: index):
      scf.reduce.return %arg2 : index
    }
  }
  %1 = arith.addi %0, %c0 : index
  %2 = arith.addi %1, %c0 : index
  return %2 : index
}
func.func @main() {
  %0 = call @f() : () -> index
  vector.print %0 : index
  return
}

// passes: --int-range-optimizations
// expect: 0
func.func @f(%arg0: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.parallel (%arg1) = (%c0) to (%c0) step (%c1) init (%c0) -> index {
    scf.reduce(%arg1 : index) {
    ^bb0(%arg2: index, %arg3: index):
      scf.reduce.return %c0 : index
    }
  }
  %1 = scf.if %arg0 -> (index) {
    scf.yield %c1 : index
  } else {
    scf.yield %0 : index
  }
  return %1 : index
}
func.func @main() {
  %false = arith.constant false
  %0 = call @f(%false) : (i1) -> index
  vector.print %0 : index
  return
}

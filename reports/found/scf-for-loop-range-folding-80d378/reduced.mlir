// passes: --scf-for-loop-range-folding
// expect: 0
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %arg0 = %c0 to %c1 step %c1 {
    %0 = arith.muli %arg0, %c0 : index
    vector.print %0 : index
  }
  return
}

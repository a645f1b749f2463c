// passes: --test-loop-unrolling="unroll-factor=3"
// expect:
func.func @main() {
  %c1_i16 = arith.constant 1 : i16
  %0 = arith.index_cast %c1_i16 : i16 to index
  %c7 = arith.constant 7 : index
  %c3 = arith.constant 3 : index
  scf.for %arg0 = %c7 to %0 step %c3 {
    vector.print %c1_i16 : i16
  }
  return
}

// passes: --canonicalize
// expect: 18446744073709551615
func.func private @f1(%arg0: index) {
  %c1 = arith.constant 1 : index
  %0 = arith.subi %arg0, %c1 overflow<nuw> : index
  %c-1 = arith.constant -1 : index
  %1 = arith.subi %c-1, %0 overflow<nuw> : index
  vector.print %1 : index
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  call @f1(%c1) : (index) -> ()
  return
}

// passes: --canonicalize
// expect: 18446744073709551615
func.func @main() {
  %c-1 = arith.constant -1 : index
  %c1 = arith.constant 1 : index
  %0 = index.shru %c-1, %c1
  %1 = arith.index_cast %0 : index to i8
  %2 = arith.extsi %1 : i8 to i128
  %3 = arith.trunci %2 : i128 to i8
  %4 = arith.index_cast %3 : i8 to index
  vector.print %4 : index
  return
}

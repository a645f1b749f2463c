// passes: --convert-index-to-llvm
// expect:
func.func private @f2(%arg0: index) -> index {
  %c-1 = arith.constant -1 : index
  %0 = index.floordivs %arg0, %c-1
  return %0 : index
}
func.func @main() {
  %c-9223372036854775807 = arith.constant -9223372036854775807 : index
  %0 = call @f2(%c-9223372036854775807) : (index) -> index
  return
}

// passes: --arith-int-range-narrowing="int-bitwidths-supported=32"
// expect: 2147483648
func.func private @f4(%arg0: index) -> index {
  %c2147483647 = arith.constant 2147483647 : index
  %0 = arith.addi %c2147483647, %arg0 overflow<nsw> : index
  return %0 : index
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %0 = call @f4(%c1) : (index) -> index
  vector.print %0 : index
  return
}

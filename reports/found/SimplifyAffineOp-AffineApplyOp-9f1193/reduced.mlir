// passes: --canonicalize
// expect: 1
func.func @f(%arg0: index, %arg1: index) -> index {
  %0 = affine.apply affine_map<()[s0, s1] -> ((s0 - s0 mod s1) floordiv s1)>()[%arg0, %arg1]
  return %0 : index
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %0 = call @f(%c1, %c1) : (index, index) -> index
  vector.print %0 : index
  return
}

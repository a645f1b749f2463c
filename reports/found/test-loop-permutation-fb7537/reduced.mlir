// passes: --test-loop-permutation="permutation-map=1,0 check-validity=true"
// expect: 5
memref.global "private" @g3 : memref<5xi64> = dense<[1, 2, 3, 4, 5]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g3 : memref<5xi64>
  affine.for %arg0 = 0 to 5 {
    affine.for %arg1 = 1 to 6 {
      %2 = affine.load %0[%arg1 - 1] : memref<5xi64>
      memref.store %2, %0[%arg0] : memref<5xi64>
    }
  }
  %1 = memref.load %0[%c0] : memref<5xi64>
  vector.print %1 : i64
  return
}

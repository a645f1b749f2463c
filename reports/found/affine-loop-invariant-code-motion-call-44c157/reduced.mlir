// passes: --affine-loop-invariant-code-motion
// expect: 4
func.func @f4(%arg0: memref<1x1x1xi32>) {
  %0 = affine.load %arg0[0, 0, 0] : memref<1x1x1xi32>
  %1 = arith.muli %0, %0 : i32
  affine.store %1, %arg0[0, 0, 0] : memref<1x1x1xi32>
  return
}
func.func @main() {
  %c2_i32 = arith.constant 2 : i32
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1x1x1xi32>
  affine.for %arg0 = 1 to 4 {
    affine.store %c2_i32, %alloc[0, 0, 0] : memref<1x1x1xi32>
    func.call @f4(%alloc) : (memref<1x1x1xi32>) -> ()
  }
  %0 = memref.load %alloc[%c0, %c0, %c0] : memref<1x1x1xi32>
  vector.print %0 : i32
  return
}

// passes: --affine-loop-fusion
// expect: 1
memref.global "private" @g2 : memref<4x5xi32> = dense<1>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<4x5xi32>
  %1 = memref.get_global @g2 : memref<4x5xi32>
  affine.for %arg0 = 0 to 3 {
    affine.for %arg1 = 0 to 3 step 2 {
      affine.for %arg2 = 0 to 3 {
        %3 = affine.load %0[-%arg0 + 3, %arg0 + 1] : memref<4x5xi32>
        %4 = affine.load %0[%arg1, %arg2] : memref<4x5xi32>
        %5 = arith.xori %4, %3 : i32
        affine.store %5, %1[%arg1, %arg2] : memref<4x5xi32>
      }
    }
  }
  affine.for %arg0 = 0 to 3 {
  }
  %2 = memref.load %1[%c0, %c0] : memref<4x5xi32>
  vector.print %2 : i32
  return
}

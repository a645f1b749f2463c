// passes: --affine-loop-tile="tile-size=2"
// expect: -6.044629098073146e23
memref.global "private" @g2 : memref<4xf32> = dense<[-2.000000e+00, -5.000000e-01, 1.000000e+00, 2.500000e+00]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<4xf32>
  affine.for %arg0 = 2 to 6 {
    affine.for %arg1 = 0 to 3 {
      %3 = affine.load %0[%arg1] : memref<4xf32>
      %4 = affine.load %0[%arg0 - 2] : memref<4xf32>
      %5 = arith.mulf %3, %4 : f32
      affine.store %5, %0[%arg1 + 1] : memref<4xf32>
    }
  }
  %1 = affine.load %0[-%c0 + 3] : memref<4xf32>
  affine.store %1, %0[%c0] : memref<4xf32>
  %2 = memref.load %0[%c0] : memref<4xf32>
  vector.print %2 : f32
  return
}

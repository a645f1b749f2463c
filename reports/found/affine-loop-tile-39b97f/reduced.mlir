// passes: --affine-loop-tile="tile-size=2"
// expect: -6.044629098073146e23
memref.global "private" @g2 : memref<4xf32> = dense<[-2.000000e+00, -5.000000e-01, 1.000000e+00, 2.500000e+00]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<4xf32>
  affine.for %arg0 = 2 to 6 {
    affine.for %arg1 = 0 to 3 {
      %2 = affine.load %0[%arg1] : memref<4xf32>
      %3 = affine.load %0[%arg0 - 2] : memref<4xf32>
      %4 = arith.mulf %2, %3 : f32
      affine.store %4, %0[%arg1 + 1] : memref<4xf32>
    }
  }
  %1 = affine.load %0[%c0 + 3] : memref<4xf32>
  vector.print %1 : f32
  return
}

// passes: --affine-loop-fusion
// expect:
func.func @main() {
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %alloc = memref.alloc(%c10) : memref<?xi32>
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [1], sizes: [2, %c2], strides: [3, %c1] : memref<?xi32> to memref<2x?xi32, strided<[3, ?], offset: 1>>
  %alloc_0 = memref.alloc() : memref<2x2xi32>
  affine.for %arg0 = -2 to 0 {
    affine.store %c0_i32, %alloc_0[%arg0 + 2, %arg0 + 2] : memref<2x2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %0 = affine.load %alloc_0[%c1, %arg0 + symbol(%c2) - 2] : memref<2x2xi32>
    affine.store %0, %reinterpret_cast[%c1, %c1] : memref<2x?xi32, strided<[3, ?], offset: 1>>
  }
  return
}

// The strides of a rank-reducing subview are matched against its source's, which a step other than 1 defeats.
// passes: --expand-strided-metadata
// expect: 3
// affected: 22
func.func @main() {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloca() : memref<3x5x2xi32>
  %view = memref.subview %buffer[0, 0, 0] [1, 3, 1] [2, 2, 3] : memref<3x5x2xi32> to memref<3x1xi32, strided<[4, 3]>>
  %size = memref.dim %view, %c0 : memref<3x1xi32, strided<[4, 3]>>
  %value = memref.load %view[%c0, %c0] : memref<3x1xi32, strided<[4, 3]>>
  memref.store %value, %buffer[%c0, %c0, %c0] : memref<3x5x2xi32>
  vector.print %size : index
  return
}

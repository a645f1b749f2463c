// passes: --normalize-memrefs
// expect: 0
func.func @main() {
  %alloc = memref.alloc() : memref<7xi8>
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [3], sizes: [1], strides: [1] : memref<7xi8> to memref<1xi8, strided<[1], offset: 3>>
  %cast = memref.cast %reinterpret_cast : memref<1xi8, strided<[1], offset: 3>> to memref<?xi8, strided<[?], offset: ?>>
  %c0 = arith.constant 0 : index
  %c0_i8 = arith.constant 0 : i8
  affine.store %c0_i8, %cast[%c0] : memref<?xi8, strided<[?], offset: ?>>
  %0 = memref.load %reinterpret_cast[%c0] : memref<1xi8, strided<[1], offset: 3>>
  vector.print %0 : i8
  return
}

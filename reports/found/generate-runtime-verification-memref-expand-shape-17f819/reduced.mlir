// passes: --generate-runtime-verification
// expect:
func.func @main() {
  %alloc = memref.alloc() : memref<0x1x1xi32>
  %cast = memref.cast %alloc : memref<0x1x1xi32> to memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
  %expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>
  return
}

// passes: --affine-data-copy-generate
// expect:
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %alloc = memref.alloc() : memref<1x1x1xf32>
  affine.store %cst, %alloc[0, 0, 0] : memref<1x1x1xf32>
  memref.dealloc %alloc : memref<1x1x1xf32>
  return
}

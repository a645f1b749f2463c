// passes: --canonicalize
// expect: 1
func.func @main() {
  %alloc = memref.alloc() : memref<3xi32>
  %c1_i32 = arith.constant 1 : i32
  %c2 = arith.constant 2 : index
  memref.store %c1_i32, %alloc[%c2] : memref<3xi32>
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [2], strides: [2] : memref<3xi32> to memref<2xi32, strided<[2]>>
  %c0_i32 = arith.constant 0 : i32
  %0 = amdgpu.raw_buffer_load %reinterpret_cast[%c1_i32] sgprOffset %c0_i32 : memref<2xi32, strided<[2]>>, i32 -> i32
  vector.print %0 : i32
  return
}

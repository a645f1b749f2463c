// passes: --gpu-kernel-outlining --convert-gpu-to-rocdl="chipset=gfx1250"
// expect:
func.func @main() {
  %c2 = arith.constant 2 : index
  %alloc = memref.alloc() : memref<40xf16>
  %c-1 = arith.constant -1 : index
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [24], sizes: [2, 1], strides: [%c-1, 1] : memref<40xf16> to memref<2x1xf16, strided<[?, 1], offset: 24>>
  %memspacecast = memref.memory_space_cast %reinterpret_cast : memref<2x1xf16, strided<[?, 1], offset: 24>> to memref<2x1xf16, strided<[?, 1], offset: 24>, #gpu.address_space<global>>
  gpu.launch blocks(%arg0, %arg1, %arg2) in (%arg6 = %c2, %arg7 = %c2, %arg8 = %c2) threads(%arg3, %arg4, %arg5) in (%arg9 = %c2, %arg10 = %c2, %arg11 = %c2) {
    %0 = arith.index_cast %arg0 : index to i64
    %c0_i64 = arith.constant 0 : i64
    amdgpu.global_prefetch %memspacecast[%0, %c0_i64] RT SE : memref<2x1xf16, strided<[?, 1], offset: 24>, #gpu.address_space<global>>
    gpu.terminator
  }
  return
}

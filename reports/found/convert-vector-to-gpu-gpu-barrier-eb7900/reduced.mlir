// passes: --convert-vector-to-gpu="use-nvgpu"
// expect: -32.0
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%arg0: memref<16x32xf32, strided<[32, 1]>>) workgroup(%arg1 : memref<32x16xf16, #gpu.address_space<workgroup>>, %arg2 : memref<32x8xf16, #gpu.address_space<workgroup>>, %arg3 : memref<32x1xf32, #gpu.address_space<workgroup>>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c0 = arith.constant 0 : index
      %thread_id_x = gpu.thread_id  x
      %cst = arith.constant dense<[-2.000000e+00, 2.000000e+00, 0.000000e+00, 1.000000e+00, 1.000000e+00, 0.000000e+00, 2.000000e+00, 0.000000e+00, 1.000000e+00, -3.000000e+00, 3.000000e+00, 1.000000e+00, 1.000000e+00, 3.000000e+00, -1.000000e+00, -1.000000e+00]> : vector<16xf16>
      vector.store %cst, %arg1[%thread_id_x, %c0] : memref<32x16xf16, #gpu.address_space<workgroup>>, vector<16xf16>
      gpu.barrier
      %cst_0 = arith.constant 0.000000e+00 : f16
      %0 = vector.transfer_read %arg1[%c0, %c0], %cst_0 {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<32x16xf16, #gpu.address_space<workgroup>>, vector<16x16xf16>
      %cst_1 = arith.constant dense<1.000000e+00> : vector<8x16xf16>
      %cst_2 = arith.constant dense<0.000000e+00> : vector<16x8xf32>
      %1 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %0, %cst_1, %cst_2 : vector<16x16xf16>, vector<8x16xf16> into vector<16x8xf32>
      vector.transfer_write %1, %arg0[%c0, %c0] {in_bounds = [true, true]} : vector<16x8xf32>, memref<16x32xf32, strided<[32, 1]>>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<512xf32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [16, 32], strides: [32, 1] : memref<512xf32> to memref<16x32xf32, strided<[32, 1]>>
    %c32 = arith.constant 32 : index
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%reinterpret_cast : memref<16x32xf32, strided<[32, 1]>>)
    %0 = memref.load %alloc[%c1] : memref<512xf32>
    vector.print %0 : f32
    return
  }
}

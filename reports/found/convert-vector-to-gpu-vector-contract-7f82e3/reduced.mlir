// passes: --convert-vector-to-gpu
// expect: 1.0
module attributes {gpu.container_module} {
  func.func @main() {
    %cst = arith.constant dense<1.000000e+00> : vector<16x2xf32>
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %alloc = memref.alloc() : memref<512xf32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [16, 16], strides: [32, 1] : memref<512xf32> to memref<16x16xf32, strided<[32, 1]>>
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%c0 : index, %c1 : index, %c1 : index, %cst : vector<16x2xf32>, %reinterpret_cast : memref<16x16xf32, strided<[32, 1]>>)
    %0 = memref.load %alloc[%c0] : memref<512xf32>
    vector.print %0 : f32
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: index, %arg1: index, %arg2: index, %arg3: vector<16x2xf32>, %arg4: memref<16x16xf32, strided<[32, 1]>>) kernel attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %cst = arith.constant dense<1.000000e+00> : vector<16x16xf16>
      %cst_0 = arith.constant dense<1.000000e+00> : vector<16x2xf16>
      %cst_1 = arith.constant dense<0.000000e+00> : vector<16x2xf32>
      %0 = scf.for %arg5 = %arg0 to %arg1 step %arg2 iter_args(%arg6 = %cst_1) -> (vector<16x2xf32>) {
        %2 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %cst, %cst_0, %arg6 : vector<16x16xf16>, vector<16x2xf16> into vector<16x2xf32>
        scf.yield %2 : vector<16x2xf32>
      }
      %1 = arith.minimumf %0, %arg3 : vector<16x2xf32>
      vector.transfer_write %1, %arg4[%arg0, %arg0] {in_bounds = [true, true]} : vector<16x2xf32>, memref<16x16xf32, strided<[32, 1]>>
      gpu.return
    }
  }
}

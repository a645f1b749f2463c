// passes: --convert-gpu-to-rocdl="chipset=gfx1250"
// expect: 6296
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%arg0: memref<48xi32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %thread_id_x = gpu.thread_id  x
      %cst = arith.constant dense<[42, 126, 84, 42, 0, 126, 0, 126, 42, 0, 172, 0, 84, 126, 42, 126, 130, 172, 172, 214, 42, 172, 214, 0, 126, 126, 214, 214, 42, 130, 42, 0]> : vector<32xui8>
      %cst_0 = arith.constant dense<1> : vector<32xui8>
      %cst_1 = arith.constant dense<0> : vector<8xi32>
      %0 = amdgpu.wmma 16x16x64 %cst * %cst_0 + %cst_1 : vector<32xui8>, vector<32xui8>, vector<8xi32>
      %1 = vector.extract %0[4] : i32 from vector<8xi32>
      memref.store %1, %arg0[%thread_id_x] : memref<48xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<48xi32>
    %c32 = arith.constant 32 : index
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%alloc : memref<48xi32>)
    %0 = memref.load %alloc[%c1] : memref<48xi32>
    vector.print %0 : i32
    return
  }
}

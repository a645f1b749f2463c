// passes: --convert-scf-to-cf --convert-gpu-to-nvvm
// expect:
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%arg0: memref<2xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %thread_id_x = gpu.thread_id  x
      scf.for %arg1 = %c0 to %c2 step %c1 {
        %c0_i32 = arith.constant 0 : i32
        %0 = gpu.all_reduce  add %c0_i32 uniform {
        } : (i32) -> i32
        memref.store %0, %arg0[%thread_id_x] : memref<2xi32>
      }
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<2xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)  args(%alloc : memref<2xi32>)
    return
  }
}

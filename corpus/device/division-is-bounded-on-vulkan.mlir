// Vulkan lets a division be off by 2.5 ULP, even where the quotient is a float.
// expect: 1.5
module attributes {gpu.container_module} {
  memref.global "private" @cells : memref<2xf32> = dense<[3.0, 2.0]>
  gpu.module @kernels {
    gpu.func @divide(%cells: memref<2xf32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %dividend = memref.load %cells[%c0] : memref<2xf32>
      %divisor = memref.load %cells[%c1] : memref<2xf32>
      %quotient = arith.divf %dividend, %divisor : f32
      memref.store %quotient, %cells[%c0] : memref<2xf32>
      gpu.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cells = memref.get_global @cells : memref<2xf32>
    gpu.launch_func @kernels::@divide blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%cells : memref<2xf32>)
    %quotient = memref.load %cells[%c0] : memref<2xf32>
    vector.print %quotient : f32
    return
  }
}

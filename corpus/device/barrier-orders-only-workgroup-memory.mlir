// `gpu.barrier` orders all memory. The SPIR-V barrier that it becomes orders only that of the workgroup.
// expect: 1
// see: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory> after --convert-gpu-to-spirv
// affected: 22
// source: no public report known
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @swap(%cells: memref<2xi32>, %out: memref<2xi32>)
        kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [2, 1, 1]>} {
      %c1 = arith.constant 1 : index
      %t = gpu.thread_id x
      %id = arith.index_cast %t : index to i32
      memref.store %id, %cells[%t] : memref<2xi32>
      gpu.barrier
      %other = arith.subi %c1, %t : index
      %value = memref.load %cells[%other] : memref<2xi32>
      memref.store %value, %out[%t] : memref<2xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %cells = memref.alloc() : memref<2xi32>
    %out = memref.alloc() : memref<2xi32>
    gpu.launch_func @kernels::@swap blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
        args(%cells : memref<2xi32>, %out : memref<2xi32>)
    %first = memref.load %out[%c0] : memref<2xi32>
    vector.print %first : i32
    return
  }
}

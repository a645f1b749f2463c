// RUN: mlir-opt %s --scf-for-loop-peeling="peel-front=true" | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: #map = affine_map<()[s0, s1] -> (s0 + s1)>
// CHECK-NEXT{LITERAL}: module attributes {gpu.container_module} {
// CHECK-NEXT{LITERAL}: gpu.module @kernels {
// CHECK-NEXT{LITERAL}: gpu.func @kernel(%arg0: index, %arg1: memref<1xi32, strided<[2]>>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT{LITERAL}: %0 = affine.apply #map()[%arg0, %c1]
// CHECK-NEXT{LITERAL}: scf.for %arg2 = %arg0 to %0 step %c1 {
// CHECK-NEXT{LITERAL}: memref.store %c0_i32, %arg1[%c1] : memref<1xi32, strided<[2]>>
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: scf.for %arg2 = %0 to %c1 step %c1 {
// CHECK-NEXT{LITERAL}: memref.store %c0_i32, %arg1[%c1] : memref<1xi32, strided<[2]>>
// CHECK-NEXT: }
// CHECK-NEXT: gpu.return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<1xi32>
// CHECK-NEXT{LITERAL}: %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [1], strides: [2] : memref<1xi32> to memref<1xi32, strided<[2]>>
// CHECK-NEXT{LITERAL}: gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)  args(%c1 : index, %reinterpret_cast : memref<1xi32, strided<[2]>>)
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%arg0: index, %arg1: memref<1xi32, strided<[2]>>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %c1 = arith.constant 1 : index
      %c0_i32 = arith.constant 0 : i32
      scf.for %arg2 = %arg0 to %c1 step %c1 {
        memref.store %c0_i32, %arg1[%c1] : memref<1xi32, strided<[2]>>
      }
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<1xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [1], strides: [2] : memref<1xi32> to memref<1xi32, strided<[2]>>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)  args(%c1 : index, %reinterpret_cast : memref<1xi32, strided<[2]>>)
    return
  }
}

// RUN: mlir-opt %s --gpu-kernel-outlining --convert-gpu-to-nvvm | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module attributes {gpu.container_module} {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: %alloc = memref.alloc() : memref<1xi32>
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: gpu.launch_func  @main_kernel::@main_kernel blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)  args(%c1_i32 : i32, %alloc : memref<1xi32>)
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: gpu.module @main_kernel {
// CHECK-NEXT{LITERAL}: llvm.func @main_kernel(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: i64, %arg4: i64, %arg5: i64) attributes {gpu.kernel, gpu.known_block_size = array<i32: 2, 2, 2>, gpu.known_grid_size = array<i32: 2, 2, 2>, nvvm.kernel, nvvm.maxntid = array<i32: 2, 2, 2>} {
// CHECK-NEXT: %0 = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT{LITERAL}: %1 = llvm.insertvalue %arg1, %0[0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT{LITERAL}: %2 = llvm.insertvalue %arg2, %1[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT{LITERAL}: %3 = llvm.insertvalue %arg3, %2[2] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT{LITERAL}: %4 = llvm.insertvalue %arg4, %3[3, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT{LITERAL}: %5 = llvm.insertvalue %arg5, %4[4, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT: %6 = llvm.mlir.constant(0 : index) : i64
// CHECK-NEXT: %7 = llvm.mlir.constant(0 : i32) : i32
// CHECK-NEXT: %8 = llvm.mlir.constant(1 : i32) : i32
// CHECK-NEXT: %9 = llvm.mlir.constant(-1 : i32) : i32
// CHECK-NEXT: %10 = llvm.mlir.constant(32 : i32) : i32
// CHECK-NEXT: %11 = llvm.sub %10, %arg0 : i32
// CHECK-NEXT: %12 = llvm.lshr %9, %11 : i32
// CHECK-NEXT: %13 = llvm.sub %arg0, %8 : i32
// CHECK-NEXT: %14 = nvvm.shfl.sync  idx %12, %7, %arg0, %13 : i32 -> i32
// CHECK-NEXT{LITERAL}: %15 = llvm.extractvalue %5[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT{LITERAL}: %16 = llvm.getelementptr %15[%6] : (!llvm.ptr, i64) -> !llvm.ptr, i32
// CHECK-NEXT: %17 = llvm.atomicrmw _xor %16, %14 acq_rel : !llvm.ptr, i32
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %alloc = memref.alloc() : memref<1xi32>
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%arg0, %arg1, %arg2) in (%arg6 = %c2, %arg7 = %c2, %arg8 = %c2) threads(%arg3, %arg4, %arg5) in (%arg9 = %c2, %arg10 = %c2, %arg11 = %c2) {
    %c0_i32 = arith.constant 0 : i32
    %shuffleResult, %valid = gpu.shuffle  idx %c0_i32, %c1_i32, %c1_i32 : i32
    %c0 = arith.constant 0 : index
    %0 = memref.atomic_rmw xori %shuffleResult, %alloc[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  return
}

// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(affine-loop-unroll-jam),expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)" \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 13
// CHECK-NOT: {{[0-9]}}

memref.global "private" @g1 : memref<4x4xi16> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]]>
func.func @f3(%arg0: i16, %arg1: memref<4x4xi16>) -> i16 {
  %0 = affine.for %arg2 = 0 to 4 iter_args(%arg3 = %arg0) -> (i16) {
    %c0 = arith.constant 0 : index
    %1 = affine.load %arg1[%arg2, %c0] : memref<4x4xi16>
    affine.yield %1 : i16
  }
  return %0 : i16
}
func.func @main() {
  %c0_i16 = arith.constant 0 : i16
  %0 = memref.get_global @g1 : memref<4x4xi16>
  %1 = call @f3(%c0_i16, %0) : (i16, memref<4x4xi16>) -> i16
  vector.print %1 : i16
  return
}

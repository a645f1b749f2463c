// RUN: mlir-opt %s --affine-loop-fusion --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

memref.global "private" @g2 : memref<2xi32> = dense<0>
func.func @main() {
  %alloc = memref.alloc() : memref<2xi32>
  %0 = memref.get_global @g2 : memref<2xi32>
  affine.for %arg0 = 0 to 2 {
    %2 = affine.load %0[%arg0] : memref<2xi32>
    affine.store %2, %alloc[%arg0] : memref<2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %2 = affine.load %alloc[0] : memref<2xi32>
    %c1_i32 = arith.constant 1 : i32
    %3 = arith.addi %2, %c1_i32 : i32
    affine.store %3, %0[%arg0] : memref<2xi32>
  }
  %c0_i32 = arith.constant 0 : i32
  affine.store %c0_i32, %alloc[1] : memref<2xi32>
  %c0 = arith.constant 0 : index
  %1 = memref.load %alloc[%c0] : memref<2xi32>
  vector.print %1 : i32
  return
}

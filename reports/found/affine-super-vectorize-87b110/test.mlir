// RUN: mlir-opt %s --affine-super-vectorize="virtual-vector-size=4" --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<2xi32>
  memref.store %c0_i32, %alloc[%c1] : memref<2xi32>
  affine.for %arg0 = 0 to %c1 step 3 {
    %c1_i32 = arith.constant 1 : i32
    affine.store %c1_i32, %alloc[%arg0] : memref<2xi32>
  }
  %0 = memref.load %alloc[%c1] : memref<2xi32>
  vector.print %0 : i32
  return
}

// RUN: mlir-opt %s --affine-loop-fusion --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 1
// CHECK-NOT: {{[0-9]}}

memref.global "private" @g2 : memref<4x5xi32> = dense<1>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<4x5xi32>
  %1 = memref.get_global @g2 : memref<4x5xi32>
  affine.for %arg0 = 0 to 3 {
    affine.for %arg1 = 0 to 3 step 2 {
      affine.for %arg2 = 0 to 3 {
        %3 = affine.load %0[-%arg0 + 3, %arg0 + 1] : memref<4x5xi32>
        %4 = affine.load %0[%arg1, %arg2] : memref<4x5xi32>
        %5 = arith.xori %4, %3 : i32
        affine.store %5, %1[%arg1, %arg2] : memref<4x5xi32>
      }
    }
  }
  affine.for %arg0 = 0 to 3 {
  }
  %2 = memref.load %1[%c0, %c0] : memref<4x5xi32>
  vector.print %2 : i32
  return
}

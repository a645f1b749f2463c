// RUN: mlir-opt %s --remove-dead-values --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1xi32>
  %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %alloc : memref<1xi32> -> memref<i32>, index, index, index
  scf.for %arg0 = %c0 to %c1 step %sizes {
    %c0_i32 = arith.constant 0 : i32
    vector.print %c0_i32 : i32
  }
  return
}

// RUN: mlir-opt %s --fold-memref-alias-ops --generate-runtime-verification --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

memref.global "private" @g1 : memref<2x2x2xi16> = dense<0>
func.func @main() {
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %0 = memref.get_global @g1 : memref<2x2x2xi16>
  %cast = memref.cast %0 : memref<2x2x2xi16> to memref<?x?x2xi16>
  %c0 = arith.constant 0 : index
  %subview = memref.subview %cast[1, 0, 0] [1, %c2, 1] [3, 1, %c2] : memref<?x?x2xi16> to memref<?x1xi16, strided<[2, ?], offset: ?>>
  %1 = memref.load %subview[%c1, %c0] : memref<?x1xi16, strided<[2, ?], offset: ?>>
  vector.print %1 : i16
  return
}

// RUN: mlir-opt %s --fold-memref-alias-ops | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT: memref.global "private" @g1 : memref<2x2x2xi16> = dense<0>
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %0 = memref.get_global @g1 : memref<2x2x2xi16>
// CHECK-NEXT{LITERAL}: %1 = memref.load %0[%c4, %c0, %c0] : memref<2x2x2xi16>
// CHECK-NEXT: vector.print %1 : i16
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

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

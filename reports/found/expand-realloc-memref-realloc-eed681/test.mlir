// RUN: mlir-opt %s --expand-realloc | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT: memref.global "private" @g2 : memref<1xi8> = dense<0>
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = memref.get_global @g2 : memref<1xi8>
// CHECK-NEXT: %alloc = memref.alloc(%c1) : memref<?xi8>
// CHECK-NEXT: memref.copy %0, %alloc : memref<1xi8> to memref<?xi8>
// CHECK-NEXT: %c0_0 = arith.constant 0 : index
// CHECK-NEXT: %dim = memref.dim %alloc, %c0_0 : memref<?xi8>
// CHECK-NEXT: %c1_1 = arith.constant 1 : index
// CHECK-NEXT: %1 = arith.cmpi ult, %dim, %c1_1 : index
// CHECK-NEXT{LITERAL}: %2 = scf.if %1 -> (memref<1xi8>) {
// CHECK-NEXT{LITERAL}: %alloc_2 = memref.alloc() {alignment = 256 : i64} : memref<1xi8>
// CHECK-NEXT{LITERAL}: %subview = memref.subview %alloc_2[0] [%dim] [1] : memref<1xi8> to memref<?xi8, strided<[1]>>
// CHECK-NEXT{LITERAL}: memref.copy %alloc, %subview : memref<?xi8> to memref<?xi8, strided<[1]>>
// CHECK-NEXT: memref.dealloc %alloc : memref<?xi8>
// CHECK-NEXT: scf.yield %alloc_2 : memref<1xi8>
// CHECK-NEXT{LITERAL}: } else {
// CHECK-NEXT{LITERAL}: %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [1], strides: [1] : memref<?xi8> to memref<1xi8>
// CHECK-NEXT: scf.yield %reinterpret_cast : memref<1xi8>
// CHECK-NEXT: }
// CHECK-NEXT: %assume_align = memref.assume_alignment %2, 256 : memref<1xi8>
// CHECK-NEXT{LITERAL}: %expand_shape = memref.expand_shape %assume_align [[0, 1]] output_shape [1, 1] : memref<1xi8> into memref<1x1xi8>
// CHECK-NEXT{LITERAL}: %3 = memref.load %expand_shape[%c0, %c0] : memref<1x1xi8>
// CHECK-NEXT: vector.print %3 : i8
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

memref.global "private" @g2 : memref<1xi8> = dense<0>
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<1xi8>
  %alloc = memref.alloc(%c1) : memref<?xi8>
  memref.copy %0, %alloc : memref<1xi8> to memref<?xi8>
  %1 = memref.realloc %alloc {alignment = 256 : i64} : memref<?xi8> to memref<1xi8>
  %assume_align = memref.assume_alignment %1, 256 : memref<1xi8>
  %expand_shape = memref.expand_shape %assume_align [[0, 1]] output_shape [1, 1] : memref<1xi8> into memref<1x1xi8>
  %2 = memref.load %expand_shape[%c0, %c0] : memref<1x1xi8>
  vector.print %2 : i8
  return
}

// RUN: mlir-opt %s --affine-data-copy-generate | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT: memref.global "private" @data0 : memref<1xi32> = dense<0>
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0_0 = arith.constant 0 : index
// CHECK-NEXT: %c0_1 = arith.constant 0 : index
// CHECK-NEXT: %0 = memref.get_global @data0 : memref<1xi32>
// CHECK-NEXT: %c0_2 = arith.constant 0 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<1xi32, 1>
// CHECK-NEXT{LITERAL}: affine.for %arg0 = 0 to %c0_2 {
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT{LITERAL}: affine.store %c0_i32, %alloc[0] : memref<1xi32, 1>
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: %1 = affine.load %alloc[0] : memref<1xi32, 1>
// CHECK-NEXT{LITERAL}: affine.store %1, %0[0] : memref<1xi32>
// CHECK-NEXT: memref.dealloc %alloc : memref<1xi32, 1>
// CHECK-NEXT{LITERAL}: %2 = memref.load %0[%c0_2] : memref<1xi32>
// CHECK-NEXT: vector.print %2 : i32
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

memref.global "private" @data0 : memref<1xi32> = dense<0>
func.func @main() {
  %0 = memref.get_global @data0 : memref<1xi32>
  %c0 = arith.constant 0 : index
  affine.for %arg0 = 0 to %c0 {
    %c0_i32 = arith.constant 0 : i32
    affine.store %c0_i32, %0[0] : memref<1xi32>
  }
  %1 = memref.load %0[%c0] : memref<1xi32>
  vector.print %1 : i32
  return
}

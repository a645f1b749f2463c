// RUN: mlir-opt %s --affine-data-copy-generate | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: #map = affine_map<()[s0] -> (1, s0)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @f2(%arg0: memref<2xi32>) {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c1_0 = arith.constant 1 : index
// CHECK-NEXT: %c1_1 = arith.constant 1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_2 = arith.constant 0 : index
// CHECK-NEXT: %c1_3 = arith.constant 1 : index
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %alloc = memref.alloc() : memref<2xi32>
// CHECK-NEXT: %alloc_4 = memref.alloc() : memref<1xi32, 1>
// CHECK-NEXT{LITERAL}: affine.for %arg0 = 0 to min #map()[%c1_3] {
// CHECK-NEXT{LITERAL}: affine.store %c0_i32, %alloc[%c1_3] : memref<2xi32>
// CHECK-NEXT: func.call @f2(%alloc) : (memref<2xi32>) -> ()
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: %0 = affine.load %alloc_4[0] : memref<1xi32, 1>
// CHECK-NEXT{LITERAL}: affine.store %0, %alloc[1] : memref<2xi32>
// CHECK-NEXT: memref.dealloc %alloc_4 : memref<1xi32, 1>
// CHECK-NEXT{LITERAL}: %1 = memref.load %alloc[%c1_3] : memref<2xi32>
// CHECK-NEXT: vector.print %1 : i32
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @f2(%arg0: memref<2xi32>) {
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() : memref<2xi32>
  affine.for %arg0 = 0 to min affine_map<()[s0] -> (1, s0)>()[%c1] {
    affine.store %c0_i32, %alloc[%c1] : memref<2xi32>
    func.call @f2(%alloc) : (memref<2xi32>) -> ()
  }
  %0 = memref.load %alloc[%c1] : memref<2xi32>
  vector.print %0 : i32
  return
}

// RUN: mlir-opt %s --affine-data-copy-generate | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: #set = affine_set<(d0)[s0] : (d0 - s0 - 1 >= 0, d0 - 3 >= 0)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_0 = arith.constant 0 : index
// CHECK-NEXT: %c0_1 = arith.constant 0 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<1xf32>
// CHECK-NEXT: %alloc_2 = memref.alloc() : memref<1xf32, 1>
// CHECK-NEXT{LITERAL}: affine.for %arg0 = 0 to 3 {
// CHECK-NEXT{LITERAL}: affine.if #set(%arg0)[%c0_1] {
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f32
// CHECK-NEXT{LITERAL}: affine.store %cst, %alloc_2[%arg0] : memref<1xf32, 1>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: affine.for %arg0 = 0 to 3 {
// CHECK-NEXT{LITERAL}: %0 = affine.load %alloc_2[%arg0] : memref<1xf32, 1>
// CHECK-NEXT{LITERAL}: affine.store %0, %alloc[%arg0] : memref<1xf32>
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %alloc_2 : memref<1xf32, 1>
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1xf32>
  affine.for %arg0 = 0 to 3 {
    affine.if affine_set<(d0)[s0] : (d0 - s0 - 1 >= 0, d0 - 3 >= 0)>(%arg0)[%c0] {
      %cst = arith.constant 0.000000e+00 : f32
      affine.store %cst, %alloc[%arg0] : memref<1xf32>
    }
  }
  return
}

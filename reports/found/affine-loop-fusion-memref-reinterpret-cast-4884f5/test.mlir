// RUN: mlir-opt %s --affine-loop-fusion | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK: #map = affine_map<(d0) -> (d0 + 2)>
// CHECK-NEXT{LITERAL}: #map1 = affine_map<(d0, d1)[s0] -> (d0)>
// CHECK-NEXT{LITERAL}: #map2 = affine_map<(d0, d1)[s0] -> (d1 + s0 - 2)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %alloc = memref.alloc() : memref<1x1xi32>
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c10 = arith.constant 10 : index
// CHECK-NEXT: %alloc_0 = memref.alloc(%c10) : memref<?xi32>
// CHECK-NEXT{LITERAL}: %reinterpret_cast = memref.reinterpret_cast %alloc_0 to offset: [1], sizes: [2, %c2], strides: [3, %c1] : memref<?xi32> to memref<2x?xi32, strided<[3, ?], offset: 1>>
// CHECK-NEXT{LITERAL}: affine.for %arg0 = 0 to 2 {
// CHECK-NEXT: %0 = affine.apply #map(%c-1)
// CHECK-NEXT: %1 = affine.apply #map(%c-1)
// CHECK-NEXT{LITERAL}: affine.store %c0_i32, %alloc[0, 0] : memref<1x1xi32>
// CHECK-NEXT{LITERAL}: %2 = affine.apply #map1(%c1, %arg0)[%c2]
// CHECK-NEXT{LITERAL}: %3 = affine.apply #map2(%c1, %arg0)[%c2]
// CHECK-NEXT{LITERAL}: %4 = affine.load %alloc[0, %arg0 - 1] : memref<1x1xi32>
// CHECK-NEXT{LITERAL}: affine.store %4, %reinterpret_cast[%c1, %c1] : memref<2x?xi32, strided<[3, ?], offset: 1>>
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %alloc = memref.alloc(%c10) : memref<?xi32>
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [1], sizes: [2, %c2], strides: [3, %c1] : memref<?xi32> to memref<2x?xi32, strided<[3, ?], offset: 1>>
  %alloc_0 = memref.alloc() : memref<2x2xi32>
  affine.for %arg0 = -2 to 0 {
    affine.store %c0_i32, %alloc_0[%arg0 + 2, %arg0 + 2] : memref<2x2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %0 = affine.load %alloc_0[%c1, %arg0 + symbol(%c2) - 2] : memref<2x2xi32>
    affine.store %0, %reinterpret_cast[%c1, %c1] : memref<2x?xi32, strided<[3, ?], offset: 1>>
  }
  return
}

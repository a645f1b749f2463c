// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(affine-loop-unroll))" | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK: #map = affine_map<(d0) -> ((d0 floordiv 4) * 4 + 1)>
// CHECK-NEXT: #map1 = affine_map<(d0) -> (d0 + 1)>
// CHECK-NEXT: #map2 = affine_map<(d0) -> (d0 + 2)>
// CHECK-NEXT: #map3 = affine_map<(d0) -> (d0 + 3)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %alloc = memref.alloc() : memref<6x6xi32>
// CHECK-NEXT{LITERAL}: affine.for %arg0 = -2 to 3 {
// CHECK-NEXT{LITERAL}: affine.for %arg1 = 1 to #map(%arg0) step 4 {
// CHECK-NEXT{LITERAL}: %0 = affine.load %alloc[%arg0 + 3, %arg1 * 2] : memref<6x6xi32>
// CHECK-NEXT{LITERAL}: affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
// CHECK-NEXT: %1 = affine.apply #map1(%arg1)
// CHECK-NEXT{LITERAL}: %2 = affine.load %alloc[%arg0 + 3, %1 * 2] : memref<6x6xi32>
// CHECK-NEXT{LITERAL}: affine.store %2, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
// CHECK-NEXT: %3 = affine.apply #map2(%arg1)
// CHECK-NEXT{LITERAL}: %4 = affine.load %alloc[%arg0 + 3, %3 * 2] : memref<6x6xi32>
// CHECK-NEXT{LITERAL}: affine.store %4, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
// CHECK-NEXT: %5 = affine.apply #map3(%arg1)
// CHECK-NEXT{LITERAL}: %6 = affine.load %alloc[%arg0 + 3, %5 * 2] : memref<6x6xi32>
// CHECK-NEXT{LITERAL}: affine.store %6, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: affine.for %arg1 = #map(%arg0) to #map1(%arg0) {
// CHECK-NEXT{LITERAL}: %0 = affine.load %alloc[%arg0 + 3, %arg1 * 2] : memref<6x6xi32>
// CHECK-NEXT{LITERAL}: affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %alloc = memref.alloc() : memref<6x6xi32>
  affine.for %arg0 = -2 to 3 {
    affine.for %arg1 = 1 to affine_map<(d0) -> (d0 + 1)>(%arg0) {
      %0 = affine.load %alloc[%arg0 + 3, %arg1 * 2] : memref<6x6xi32>
      affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
    }
  }
  return
}

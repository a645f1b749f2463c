// RUN: mlir-opt %s --affine-parallelize | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: #set = affine_set<(d0, d1)[s0] : (d0 mod 2 - 2 >= 0)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %alloc = memref.alloc() : memref<1x1xi16>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_i16 = arith.constant 0 : i16
// CHECK-NEXT{LITERAL}: affine.parallel (%arg0) = (-2) to (0) {
// CHECK-NEXT{LITERAL}: affine.if #set(%c0, %arg0)[%c0] {
// CHECK-NEXT{LITERAL}: } else {
// CHECK-NEXT{LITERAL}: affine.store %c0_i16, %alloc[%c0, %c0] : memref<1x1xi16>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %alloc = memref.alloc() : memref<1x1xi16>
  %c0 = arith.constant 0 : index
  %c0_i16 = arith.constant 0 : i16
  affine.for %arg0 = -2 to 0 {
    affine.if affine_set<(d0, d1)[s0] : (d0 mod 2 - 2 >= 0)>(%c0, %arg0)[%c0] {
    } else {
      affine.store %c0_i16, %alloc[%c0, %c0] : memref<1x1xi16>
    }
  }
  return
}

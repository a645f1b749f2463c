// RUN: mlir-opt %s --convert-linalg-to-parallel-loops | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: memref.global "private" @data0 : memref<2xindex> = dense<[2, 10]>
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c-1 = arith.constant -1 : index
// CHECK-NEXT: %0 = memref.get_global @data0 : memref<2xindex>
// CHECK-NEXT{LITERAL}: %1 = memref.load %0[%c-1] : memref<2xindex>
// CHECK-NEXT: scf.index_switch %c-1
// CHECK-NEXT{LITERAL}: case 0 {
// CHECK-NEXT: vector.print %1 : index
// CHECK-NEXT: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: default {
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

memref.global "private" @data0 : memref<2xindex> = dense<[2, 10]>
func.func @main() {
  %0 = memref.get_global @data0 : memref<2xindex>
  %c-1 = arith.constant -1 : index
  %alloc = memref.alloc() : memref<4x5xi32>
  %reshape = memref.reshape %alloc(%0) : (memref<4x5xi32>, memref<2xindex>) -> memref<?x10xi32>
  scf.index_switch %c-1 
  case 0 {
    %dim = memref.dim %reshape, %c-1 : memref<?x10xi32>
    vector.print %dim : index
    scf.yield
  }
  default {
  }
  return
}

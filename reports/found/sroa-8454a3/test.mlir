// RUN: mlir-opt %s --sroa | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_i8 = arith.constant 0 : i8
// CHECK-NEXT: %alloca = memref.alloca() : memref<i8>
// CHECK-NEXT{LITERAL}: memref.store %c0_i8, %alloca[] : memref<i8>
// CHECK-NEXT{LITERAL}: %0 = memref.load %alloca[] {alignment = 64 : i64} : memref<i8>
// CHECK-NEXT: vector.print %0 : i8
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i8 = arith.constant 0 : i8
  %alloca = memref.alloca() {alignment = 64 : i64} : memref<2xi8>
  memref.store %c0_i8, %alloca[%c0] : memref<2xi8>
  %0 = memref.load %alloca[%c0] {alignment = 64 : i64} : memref<2xi8>
  vector.print %0 : i8
  return
}

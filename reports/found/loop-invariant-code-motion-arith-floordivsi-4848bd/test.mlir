// RUN: mlir-opt %s --loop-invariant-code-motion | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = arith.floordivsi %c0_i32, %c0_i32 : i32
// CHECK-NEXT{LITERAL}: %1 = scf.for %arg0 = %c1 to %c1 step %c1 iter_args(%arg1 = %c0_i32) -> (i32) {
// CHECK-NEXT: scf.yield %0 : i32
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg0 = %c1 to %c1 step %c1 iter_args(%arg1 = %c0_i32) -> (i32) {
    %1 = arith.floordivsi %c0_i32, %c0_i32 : i32
    scf.yield %1 : i32
  }
  return
}

// RUN: mlir-opt %s --loop-invariant-code-motion | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %0 = arith.remsi %c0_i32, %c0_i32 : i32
// CHECK-NEXT{LITERAL}: scf.while : () -> () {
// CHECK-NEXT: scf.condition(%false)
// CHECK-NEXT{LITERAL}: } do {
// CHECK-NEXT: vector.print %0 : i32
// CHECK-NEXT: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %false = arith.constant false
  scf.while : () -> () {
    scf.condition(%false)
  } do {
    %0 = arith.remsi %c0_i32, %c0_i32 : i32
    vector.print %0 : i32
    scf.yield
  }
  return
}

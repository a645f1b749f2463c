// RUN: mlir-opt %s --pass-pipeline='builtin.module(reduce-strength)' | FileCheck %s

// CHECK-LABEL: @digits
// CHECK: arith.shrui
// CHECK: arith.andi
func.func @digits(%x: i32) -> (i32, i32) {
  %sixteen = arith.constant 16 : i32
  %high = arith.divui %x, %sixteen : i32
  %low = arith.remui %x, %sixteen : i32
  return %high, %low : i32, i32
}

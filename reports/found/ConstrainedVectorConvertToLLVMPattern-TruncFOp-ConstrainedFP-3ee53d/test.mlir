// RUN: mlir-opt %s --convert-arith-to-llvm | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %0 = llvm.mlir.constant(0.000000e+00 : f32) : f32
// CHECK-NEXT: %1 = llvm.intr.experimental.constrained.fptrunc %0 tonearestaway ignore : f32 to bf16
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = arith.maxnumf %cst, %cst : f32
  %1 = arith.truncf %0 to_nearest_away : f32 to bf16
  return
}

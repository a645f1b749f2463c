// RUN: mlir-opt %s --convert-arith-to-llvm -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = arith.maxnumf %cst, %cst : f32
  %1 = arith.truncf %0 to_nearest_away : f32 to bf16
  return
}

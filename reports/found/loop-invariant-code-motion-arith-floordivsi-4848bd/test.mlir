// RUN: mlir-opt %s --loop-invariant-code-motion -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg0 = %c1 to %c1 step %c1 iter_args(%arg1 = %c0_i32) -> (i32) {
    %1 = arith.floordivsi %c0_i32, %c0_i32 : i32
    scf.yield %1 : i32
  }
  return
}

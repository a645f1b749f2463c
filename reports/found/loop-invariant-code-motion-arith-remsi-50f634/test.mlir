// RUN: mlir-opt %s --loop-invariant-code-motion -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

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

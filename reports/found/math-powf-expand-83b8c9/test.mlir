// RUN: mlir-opt %s --math-expand-ops -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func private @f3(%arg0: f64, %arg1: f64) {
  %0 = math.powf %arg0, %arg1 : f64
  vector.print %0 : f64
  return
}
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f64
  call @f3(%cst, %cst) : (f64, f64) -> ()
  return
}

// RUN: mlir-opt %s --canonicalize -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %cst = arith.constant 4.000000e+00 : f64
  %0 = complex.create %cst, %cst : complex<f64>
  %1 = complex.exp %0 : complex<f64>
  %2 = complex.log %1 : complex<f64>
  %3 = complex.im %2 : complex<f64>
  vector.print %3 : f64
  return
}

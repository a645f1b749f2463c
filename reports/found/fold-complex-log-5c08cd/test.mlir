// RUN: mlir-opt %s --canonicalize | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %cst = arith.constant 4.000000e+00 : f64
// CHECK-NEXT: vector.print %cst : f64
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %cst = arith.constant 4.000000e+00 : f64
  %0 = complex.create %cst, %cst : complex<f64>
  %1 = complex.exp %0 : complex<f64>
  %2 = complex.log %1 : complex<f64>
  %3 = complex.im %2 : complex<f64>
  vector.print %3 : f64
  return
}

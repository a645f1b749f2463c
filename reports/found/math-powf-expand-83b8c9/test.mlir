// RUN: mlir-opt %s --math-expand-ops | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func private @f3(%arg0: f64, %arg1: f64) {
// CHECK-NEXT: %0 = math.log %arg0 : f64
// CHECK-NEXT: %1 = arith.mulf %arg1, %0 : f64
// CHECK-NEXT: %2 = math.exp %1 : f64
// CHECK-NEXT: vector.print %2 : f64
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %cst = arith.constant 0.000000e+00 : f64
// CHECK-NEXT: call @f3(%cst, %cst) : (f64, f64) -> ()
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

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

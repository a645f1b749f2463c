// RUN: mlir-opt %s --math-expand-ops --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: -0
// CHECK-NOT: {{[0-9]}}

func.func @f3(%arg0: f16) -> f16 {
  %0 = math.ceil %arg0 : f16
  return %0 : f16
}
func.func @main() {
  %cst = arith.constant -7.500000e-01 : f16
  %0 = call @f3(%cst) : (f16) -> f16
  vector.print %0 : f16
  return
}

// RUN: mlir-opt %s --math-expand-ops --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 10
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant 1.000000e+00 : bf16
  %0 = arith.fptosi %cst : bf16 to i11
  %1 = math.ctlz %0 : i11
  vector.print %1 : i11
  return
}

// RUN: mlir-opt %s --convert-arith-to-apfloat --lower-affine --arith-expand --convert-arith-to-apfloat --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant 3.000000e+00 : f8E5M2FNUZ
  %cst_0 = arith.constant 2.000000e+00 : f8E5M2FNUZ
  %0 = arith.remf %cst, %cst_0 : f8E5M2FNUZ
  vector.print %0 : f8E5M2FNUZ
  return
}

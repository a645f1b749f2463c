// RUN: mlir-opt %s --convert-vector-to-llvm --lower-vector-mask --convert-vector-to-scf --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: -1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant dense<0.000000e+00> : vector<1xf32>
  %cst_0 = arith.constant -1.000000e+00 : f32
  %cst_1 = arith.constant dense<false> : vector<1xi1>
  %0 = vector.mask %cst_1 { vector.reduction <maximumf>, %cst, %cst_0 : vector<1xf32> into f32 } : vector<1xi1> -> f32
  vector.print %0 : f32
  return
}

// RUN: mlir-opt %s --arith-expand --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = affine.for %arg0 = -2 to 3 iter_args(%arg1 = %cst) -> (f32) {
    %cst_0 = arith.constant -0.000000e+00 : f32
    %1 = arith.maximumf %arg1, %cst_0 : f32
    affine.yield %1 : f32
  } {scheduled}
  vector.print %0 : f32
  return
}

// RUN: mlir-opt %s --arith-expand --lower-affine --arith-expand --convert-scf-to-cf --set-llvm-module-datalayout="data-layout=e-i64:64-i128:128" --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: -1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c1_i128 = arith.constant 1 : i128
  %c0_i128 = arith.constant 0 : i128
  %0 = arith.subi %c1_i128, %c0_i128 : i128
  %c-2097153_i128 = arith.constant -2097153 : i128
  %1 = arith.floordivsi %0, %c-2097153_i128 : i128
  %2 = arith.shrui %1, %c1_i128 : i128
  %3 = arith.trunci %2 : i128 to i64
  vector.print %3 : i64
  return
}

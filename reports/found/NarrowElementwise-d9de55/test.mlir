// RUN: mlir-opt %s --arith-int-range-narrowing="int-bitwidths-supported=32" --lower-affine --arith-expand --convert-scf-to-cf --set-llvm-module-datalayout="data-layout=e-i64:64-i128:128" --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c0_i72 = arith.constant 0 : i72
  %c51_i72 = arith.constant 51 : i72
  %c0_i128 = arith.constant 0 : i128
  %0 = arith.shrsi %c0_i72, %c0_i72 : i72
  %1 = arith.shrsi %0, %c51_i72 : i72
  %2 = arith.extui %1 : i72 to i128
  %3 = arith.cmpi uge, %2, %c0_i128 : i128
  vector.print %3 : i1
  return
}

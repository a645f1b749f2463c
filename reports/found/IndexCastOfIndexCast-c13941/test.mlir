// RUN: mlir-opt %s --canonicalize --lower-affine --arith-expand --convert-scf-to-cf --set-llvm-module-datalayout="data-layout=e-i64:64-i128:128" --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 18446744073709551615
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c-1 = arith.constant -1 : index
  %c1 = arith.constant 1 : index
  %0 = index.shru %c-1, %c1
  %1 = arith.index_cast %0 : index to i8
  %2 = arith.extsi %1 : i8 to i128
  %3 = arith.trunci %2 : i128 to i8
  %4 = arith.index_cast %3 : i8 to index
  vector.print %4 : index
  return
}

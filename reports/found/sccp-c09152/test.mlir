// RUN: mlir-opt %s --sccp --convert-vector-to-scf --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: -1
// CHECK-NEXT: 0
// CHECK-NEXT: 1
// CHECK-NEXT: 2
// CHECK-NEXT: 3
// CHECK-NEXT: 4
// CHECK-NEXT: -6
// CHECK-NEXT: -5
// CHECK-NEXT: -4
// CHECK-NEXT: -3
// CHECK-NEXT: -2
// CHECK-NEXT: -1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<[-1, 0, 1, 2, 3, 4, -6, -5, -4, -3, -2, -1]> : vector<12xi64>
  %c12 = arith.constant 12 : index
  %c-12 = arith.constant -12 : index
  cf.br ^bb1(%c-12 : index)
^bb1(%0: index):  // 2 preds: ^bb0, ^bb2
  %1 = arith.cmpi slt, %0, %c0 : index
  cf.cond_br %1, ^bb2, ^bb3
^bb2:  // pred: ^bb1
  %2 = arith.addi %0, %c12 : index
  %3 = vector.extract %cst[%2] : i64 from vector<12xi64>
  vector.print %3 : i64
  %4 = arith.addi %0, %c1 : index
  cf.br ^bb1(%4 : index)
^bb3:  // pred: ^bb1
  return
}

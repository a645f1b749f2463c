// RUN: mlir-opt %s --canonicalize --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 18446744073709551615
// CHECK-NOT: {{[0-9]}}

func.func private @f1(%arg0: index) {
  %c1 = arith.constant 1 : index
  %0 = arith.subi %arg0, %c1 overflow<nuw> : index
  %c-1 = arith.constant -1 : index
  %1 = arith.subi %c-1, %0 overflow<nuw> : index
  vector.print %1 : index
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  call @f1(%c1) : (index) -> ()
  return
}

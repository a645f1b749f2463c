// RUN: mlir-opt %s --one-shot-bufferize="bufferize-function-boundaries" --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func private @f1() -> tensor<1xi32> {
  %cst = arith.constant dense<0> : tensor<1xi32>
  return %cst : tensor<1xi32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %0 = call @f1() : () -> tensor<1xi32>
  %inserted = tensor.insert %c0_i32 into %0[%c0] : tensor<1xi32>
  %extracted = tensor.extract %inserted[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

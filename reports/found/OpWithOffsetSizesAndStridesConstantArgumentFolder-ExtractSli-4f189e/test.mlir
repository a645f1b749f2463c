// RUN: mlir-opt %s --canonicalize --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<1x1x1xi8>
  %extracted_slice = tensor.extract_slice %cst[0, 0, 0] [%c1, %c0, 1] [-1, 1, 1] : tensor<1x1x1xi8> to tensor<?x?xi8>
  %dim = tensor.dim %extracted_slice, %c1 : tensor<?x?xi8>
  vector.print %dim : index
  return
}

// RUN: mlir-opt %s --canonicalize --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %cst = arith.constant dense<0> : tensor<1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1xi32>
  %cst_1 = arith.constant dense<false> : vector<1x1xi1>
  %0 = vector.transfer_read %cst[%c0, %c0], %c1_i32, %cst_1 {in_bounds = [true, true]} : tensor<1x1xi32>, vector<1x1xi32>
  %1 = vector.transfer_write %0, %cst_0[%c0, %c0] {in_bounds = [true, true]} : vector<1x1xi32>, tensor<1x1xi32>
  %extracted = tensor.extract %1[%c0, %c0] : tensor<1x1xi32>
  vector.print %extracted : i32
  return
}

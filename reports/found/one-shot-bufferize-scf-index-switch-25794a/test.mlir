// RUN: mlir-opt %s --one-shot-bufferize --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 1
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<1x2xi64>
  %cast = tensor.cast %cst : tensor<1x2xi64> to tensor<?x2xi64>
  %0 = scf.index_switch %c1 -> tensor<?x?xi64> 
  case 2 {
    %cast_0 = tensor.cast %cast : tensor<?x2xi64> to tensor<?x?xi64>
    scf.yield %cast_0 : tensor<?x?xi64>
  }
  case 0 {
    %cast_0 = tensor.cast %cast : tensor<?x2xi64> to tensor<?x?xi64>
    scf.yield %cast_0 : tensor<?x?xi64>
  }
  default {
    %cst_0 = arith.constant dense<0> : tensor<1x2xi64>
    %cast_1 = tensor.cast %cst_0 : tensor<1x2xi64> to tensor<?x?xi64>
    scf.yield %cast_1 : tensor<?x?xi64>
  }
  %expanded = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%c1, 1, %c2] : tensor<?x?xi64> into tensor<?x1x?xi64>
  %c0_i64 = arith.constant 0 : i64
  %inserted = tensor.insert %c0_i64 into %expanded[%c0, %c0, %c1] : tensor<?x1x?xi64>
  %dim = tensor.dim %inserted, %c1 : tensor<?x1x?xi64>
  vector.print %dim : index
  return
}

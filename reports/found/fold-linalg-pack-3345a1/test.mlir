// RUN: mlir-opt %s --canonicalize --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func private @f1(%arg0: f32) {
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<1.000000e+00> : tensor<1xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x2xf32>
  %pack = linalg.pack %cst padding_value(%arg0 : f32) outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [2] into %cst_0 : tensor<1xf32> -> tensor<1x2xf32>
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %pack[%c0, %c1] : tensor<1x2xf32>
  vector.print %extracted : f32
  return
}
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  call @f1(%cst) : (f32) -> ()
  return
}

// RUN: mlir-opt %s --pass-pipeline="builtin.module(canonicalize,func.func(tosa-to-linalg-named),func.func(tosa-to-linalg),tosa-to-tensor,tosa-to-arith{include-apply-rescale=true},cse,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},convert-linalg-to-loops,expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)" \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<[[-2.000000e+00, 0.000000e+00]]> : tensor<1x2xf32>
  %0 = tosa.reduce_product %cst {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<1x1xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %1 = tosa.add %cst_0, %0 : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  %extracted = tensor.extract %1[%c0, %c0] : tensor<1x1xf32>
  vector.print %extracted : f32
  return
}

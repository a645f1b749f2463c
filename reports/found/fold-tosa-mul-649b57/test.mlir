// RUN: mlir-opt %s --pass-pipeline="builtin.module(canonicalize,func.func(tosa-to-linalg-named),func.func(tosa-to-linalg),tosa-to-tensor,tosa-to-arith{include-apply-rescale=true},cse,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},convert-linalg-to-loops,expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)" \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: -128
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<1> : tensor<1xi16>
  %cst_0 = arith.constant dense<-128> : tensor<1xi16>
  %cst_1 = arith.constant dense<0> : tensor<1xi8>
  %0 = tosa.mul %cst, %cst_0, %cst_1 : (tensor<1xi16>, tensor<1xi16>, tensor<1xi8>) -> tensor<1xi32>
  %extracted = tensor.extract %0[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

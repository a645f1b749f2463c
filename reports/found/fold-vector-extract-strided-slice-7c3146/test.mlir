// RUN: mlir-opt %s --lower-vector-mask --convert-vector-to-scf --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant dense<0> : vector<2x5xi32>
  %cst_0 = arith.constant dense<1> : vector<1x1xi32>
  %0 = vector.insert_strided_slice %cst_0, %cst {offsets = [0, 1], strides = [1, 1]} : vector<1x1xi32> into vector<2x5xi32>
  %1 = vector.extract_strided_slice %0 {offsets = [0], sizes = [1], strides = [1]} : vector<2x5xi32> to vector<1x5xi32>
  %2:5 = vector.to_elements %1 : vector<1x5xi32>
  vector.print %2#4 : i32
  return
}

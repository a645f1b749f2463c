// RUN: mlir-opt %s --canonicalize --convert-vector-to-scf --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 2
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant dense<0> : vector<3x3xi32>
  %cst_0 = arith.constant dense<[[[-1], [0], [1]], [[2], [3], [4]], [[-1], [0], [1]]]> : vector<3x3x1xi32>
  %0 = vector.broadcast %cst_0 : vector<3x3x1xi32> to vector<3x3x3x1xi32>
  %1 = vector.shape_cast %0 : vector<3x3x3x1xi32> to vector<3x3x3xi32>
  %cst_1 = arith.constant dense<[0, 1, 0]> : vector<3xi32>
  %2 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1)>, affine_map<(d0, d1, d2) -> (d0, d2)>], iterator_types = ["parallel", "reduction", "parallel"], kind = #vector.kind<add>} %1, %cst_1, %cst : vector<3x3x3xi32>, vector<3xi32> into vector<3x3xi32>
  %3 = vector.shape_cast %2 : vector<3x3xi32> to vector<9xi32>
  %c0 = arith.constant 0 : index
  %4 = vector.extract %3[%c0] : i32 from vector<9xi32>
  vector.print %4 : i32
  return
}

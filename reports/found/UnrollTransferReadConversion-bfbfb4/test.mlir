// RUN: mlir-opt %s --convert-vector-to-scf="full-unroll=true" --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 1
// CHECK-NOT: {{[0-9]}}

memref.global "private" @g2 : memref<2x2x2x2xi64> = dense<1>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<2x2x2x2xi64>
  %cst = arith.constant dense<[[[true, true], [false, false]], [[true, false], [false, true]]]> : vector<2x2x2xi1>
  %c0_i64 = arith.constant 0 : i64
  %1 = vector.transfer_read %0[%c0, %c0, %c0, %c0], %c0_i64, %cst {permutation_map = affine_map<(d0, d1, d2, d3) -> (d1, d0, d3)>} : memref<2x2x2x2xi64>, vector<2x2x2xi64>
  %2 = vector.shape_cast %1 : vector<2x2x2xi64> to vector<8xi64>
  %c2 = arith.constant 2 : index
  %3 = vector.extract %2[%c2] : i64 from vector<8xi64>
  vector.print %3 : i64
  return
}

// RUN: mlir-opt %s --convert-vector-to-scf --generate-runtime-verification --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %alloc = memref.alloc() : memref<2x2x2x1xi32>
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : vector<2x1x2xi32>
  %cst_0 = arith.constant dense<false> : vector<2x2x1xi1>
  vector.transfer_write %cst, %alloc[%c0, %c0, %c0, %c0], %cst_0 {in_bounds = [true, true, true], permutation_map = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>} : vector<2x1x2xi32>, memref<2x2x2x1xi32>
  return
}

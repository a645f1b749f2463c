// RUN: mlir-opt %s --convert-vector-to-scf | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %cst = arith.constant dense<false> : vector<2x2x1x1xi1>
// CHECK-NEXT: %cst_0 = arith.constant dense<0> : vector<2x1x2x1xi32>
// CHECK-NEXT: %alloca = memref.alloca() : memref<vector<2x1x2x1xi32>>
// CHECK-NEXT: %alloca_1 = memref.alloca() : memref<vector<2x2x1x1xi1>>
// CHECK-NEXT: %alloc = memref.alloc() : memref<2x2x2x1xi32>
// CHECK-NEXT{LITERAL}: memref.store %cst, %alloca_1[] : memref<vector<2x2x1x1xi1>>
// CHECK-NEXT{LITERAL}: memref.store %cst_0, %alloca[] : memref<vector<2x1x2x1xi32>>
// CHECK-NEXT: %0 = vector.type_cast %alloca : memref<vector<2x1x2x1xi32>> to memref<2xvector<1x2x1xi32>>
// CHECK-NEXT: %1 = vector.type_cast %alloca_1 : memref<vector<2x2x1x1xi1>> to memref<2xvector<2x1x1xi1>>
// CHECK-NEXT{LITERAL}: scf.for %arg0 = %c0 to %c2 step %c1 {
// CHECK-NEXT: %2 = vector.type_cast %0 : memref<2xvector<1x2x1xi32>> to memref<2x1xvector<2x1xi32>>
// CHECK-NEXT: %3 = vector.type_cast %1 : memref<2xvector<2x1x1xi1>> to memref<2x2xvector<1x1xi1>>
// CHECK-NEXT{LITERAL}: scf.for %arg1 = %c0 to %c1 step %c1 {
// CHECK-NEXT: %4 = vector.type_cast %2 : memref<2x1xvector<2x1xi32>> to memref<2x1x2xvector<1xi32>>
// CHECK-NEXT: %5 = vector.type_cast %3 : memref<2x2xvector<1x1xi1>> to memref<2x2x1xvector<1xi1>>
// CHECK-NEXT{LITERAL}: scf.for %arg2 = %c0 to %c2 step %c1 {
// CHECK-NEXT{LITERAL}: %6 = memref.load %4[%arg0, %arg1, %arg2] : memref<2x1x2xvector<1xi32>>
// CHECK-NEXT{LITERAL}: %7 = memref.load %5[%arg0, %arg1, %arg2] : memref<2x2x1xvector<1xi1>>
// CHECK-NEXT{LITERAL}: vector.transfer_write %6, %alloc[%arg0, %arg1, %arg2, %c0], %7 {in_bounds = [true]} : vector<1xi32>, memref<2x2x2x1xi32>
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %alloc = memref.alloc() : memref<2x2x2x1xi32>
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : vector<2x1x2xi32>
  %cst_0 = arith.constant dense<false> : vector<2x2x1xi1>
  vector.transfer_write %cst, %alloc[%c0, %c0, %c0, %c0], %cst_0 {in_bounds = [true, true, true], permutation_map = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>} : vector<2x1x2xi32>, memref<2x2x2x1xi32>
  return
}

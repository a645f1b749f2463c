// RUN: mlir-opt %s --one-shot-bufferize | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: memref.global "private" constant @__constant_1xi32 : memref<1xi32> = dense<0> {alignment = 64 : i64}
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %cst = arith.constant dense<0> : vector<1xi32>
// CHECK-NEXT: %0 = memref.get_global @__constant_1xi32 : memref<1xi32>
// CHECK-NEXT: %cst_0 = arith.constant dense<false> : vector<1xi1>
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT{LITERAL}: %alloc = memref.alloc() {alignment = 64 : i64} : memref<1xi32>
// CHECK-NEXT{LITERAL}: vector.transfer_write %cst, %alloc[%c0], %cst_0 {in_bounds = [true]} : vector<1xi32>, memref<1xi32>
// CHECK-NEXT{LITERAL}: %1 = memref.load %alloc[%c0] : memref<1xi32>
// CHECK-NEXT: vector.print %1 : i32
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %cst = arith.constant dense<0> : vector<1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1xi32>
  %cst_1 = arith.constant dense<false> : vector<1xi1>
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %cst, %cst_0[%c0], %cst_1 {in_bounds = [true]} : vector<1xi32>, tensor<1xi32>
  %extracted = tensor.extract %0[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

// RUN: mlir-opt %s --convert-linalg-to-parallel-loops --generate-runtime-verification --memref-expand --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK-NOT: {{[0-9]}}

memref.global "private" @data0 : memref<2xindex> = dense<[2, 10]>
func.func @main() {
  %0 = memref.get_global @data0 : memref<2xindex>
  %c-1 = arith.constant -1 : index
  %alloc = memref.alloc() : memref<4x5xi32>
  %reshape = memref.reshape %alloc(%0) : (memref<4x5xi32>, memref<2xindex>) -> memref<?x10xi32>
  scf.index_switch %c-1 
  case 0 {
    %dim = memref.dim %reshape, %c-1 : memref<?x10xi32>
    vector.print %dim : index
    scf.yield
  }
  default {
  }
  return
}

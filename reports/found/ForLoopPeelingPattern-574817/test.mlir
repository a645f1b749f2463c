// RUN: mlir-opt %s --scf-for-loop-peeling="peel-front=true" --generate-runtime-verification --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK-NOT: {{[0-9]}}

func.func @kernel(%arg0: index) {
  %alloc = memref.alloc() : memref<1xi32>
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  scf.for %arg1 = %arg0 to %c1 step %c1 {
    memref.store %c0_i32, %alloc[%c1] : memref<1xi32>
  }
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  call @kernel(%c1) : (index) -> ()
  return
}

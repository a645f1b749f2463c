// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(affine-loop-unroll-jam{unroll-jam-factor=3}),expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)" \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 0
// CHECK-NOT: {{[0-9]}}

func.func @f4(%arg0: memref<5xi32>) {
  affine.for %arg1 = 0 to 3 {
    affine.for %arg2 = -2 to 1 {
      %c1_i32 = arith.constant 1 : i32
      affine.store %c1_i32, %arg0[%arg1] : memref<5xi32>
      %c0_i32 = arith.constant 0 : i32
      affine.store %c0_i32, %arg0[-%arg2] : memref<5xi32>
    }
  }
  return
}
func.func @main() {
  %alloc = memref.alloc() : memref<5xi32>
  call @f4(%alloc) : (memref<5xi32>) -> ()
  %c1 = arith.constant 1 : index
  %0 = memref.load %alloc[%c1] : memref<5xi32>
  vector.print %0 : i32
  return
}

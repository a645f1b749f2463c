// RUN: mlir-opt %s --generate-runtime-verification --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -O3 -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %alloc = memref.alloc() : memref<0x1x1xi32>
  %cast = memref.cast %alloc : memref<0x1x1xi32> to memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
  %expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>
  return
}

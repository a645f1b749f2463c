// RUN: mlir-opt %s --finalize-memref-to-llvm | FileCheck %s

// The promise of this flag does not hold here.
// CHECK-NOT: llvm.getelementptr{{.*}}nuw

func.func @main() {
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<10xi8>
  %c3 = arith.constant 3 : index
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [7], sizes: [%c3], strides: [-3] : memref<10xi8> to memref<?xi8, strided<[-3], offset: 7>>
  %0 = memref.load %reinterpret_cast[%c1] : memref<?xi8, strided<[-3], offset: 7>>
  %1 = scf.for %arg0 = %c1 to %c1 step %c1 iter_args(%arg1 = %0) -> (i8) {
    %c0_i8 = arith.constant 0 : i8
    scf.yield %c0_i8 : i8
  }
  return
}

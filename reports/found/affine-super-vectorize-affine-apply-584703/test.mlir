// RUN: mlir-opt %s --affine-super-vectorize="virtual-vector-size=4" --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 7
// CHECK-NOT: {{[0-9]}}

memref.global "private" @data1 : memref<2x4xi16> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
func.func @main() {
  %0 = memref.get_global @data1 : memref<2x4xi16>
  %alloc = memref.alloc() : memref<2xi16>
  %c1 = arith.constant 1 : index
  affine.for %arg0 = 0 to 2 {
    %2 = affine.apply affine_map<(d0) -> (d0 * 2)>(%arg0)
    %3 = affine.load %0[%c1, %2] : memref<2x4xi16>
    affine.store %3, %alloc[%arg0] : memref<2xi16>
  }
  %1 = memref.load %alloc[%c1] : memref<2xi16>
  vector.print %1 : i16
  return
}

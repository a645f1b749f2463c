// RUN: mlir-opt %s --affine-data-copy-generate -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

memref.global "private" @data0 : memref<1xi32> = dense<0>
func.func @main() {
  %0 = memref.get_global @data0 : memref<1xi32>
  %c0 = arith.constant 0 : index
  affine.for %arg0 = 0 to %c0 {
    %c0_i32 = arith.constant 0 : i32
    affine.store %c0_i32, %0[0] : memref<1xi32>
  }
  %1 = memref.load %0[%c0] : memref<1xi32>
  vector.print %1 : i32
  return
}

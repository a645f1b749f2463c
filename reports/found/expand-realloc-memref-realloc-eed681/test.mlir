// RUN: mlir-opt %s --expand-realloc -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

memref.global "private" @g2 : memref<1xi8> = dense<0>
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<1xi8>
  %alloc = memref.alloc(%c1) : memref<?xi8>
  memref.copy %0, %alloc : memref<1xi8> to memref<?xi8>
  %1 = memref.realloc %alloc {alignment = 256 : i64} : memref<?xi8> to memref<1xi8>
  %assume_align = memref.assume_alignment %1, 256 : memref<1xi8>
  %expand_shape = memref.expand_shape %assume_align [[0, 1]] output_shape [1, 1] : memref<1xi8> into memref<1x1xi8>
  %2 = memref.load %expand_shape[%c0, %c0] : memref<1x1xi8>
  vector.print %2 : i8
  return
}

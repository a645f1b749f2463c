// RUN: mlir-opt %s --affine-loop-fusion -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<2x2xi32>
  %alloc_0 = memref.alloc() : memref<2x2xi32>
  affine.for %arg0 = -2 to 0 {
    affine.store %c0_i32, %alloc_0[%arg0 + 2, %arg0 + 2] : memref<2x2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %0 = affine.load %alloc_0[%c0, %arg0 + symbol(%c2) - 2] : memref<2x2xi32>
    affine.store %0, %alloc[%c0, %c0] : memref<2x2xi32>
  }
  return
}

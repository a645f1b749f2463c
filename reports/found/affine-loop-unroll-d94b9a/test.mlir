// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(affine-loop-unroll))" -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %alloc = memref.alloc() : memref<6x6xi32>
  affine.for %arg0 = -2 to 3 {
    affine.for %arg1 = 1 to affine_map<(d0) -> (d0 + 1)>(%arg0) {
      %0 = affine.load %alloc[%arg0 + 3, %arg1] : memref<6x6xi32>
      affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
    }
  }
  return
}

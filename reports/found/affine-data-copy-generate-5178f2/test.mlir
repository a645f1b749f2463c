// RUN: mlir-opt %s --affine-data-copy-generate -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1xf32>
  affine.for %arg0 = 0 to 3 {
    affine.if affine_set<(d0)[s0] : (d0 - s0 - 1 >= 0, d0 - 3 >= 0)>(%arg0)[%c0] {
      %cst = arith.constant 0.000000e+00 : f32
      affine.store %cst, %alloc[%arg0] : memref<1xf32>
    }
  }
  return
}

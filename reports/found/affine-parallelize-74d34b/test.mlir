// RUN: mlir-opt %s --affine-parallelize -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %alloc = memref.alloc() : memref<1x1xi16>
  %c0 = arith.constant 0 : index
  %c0_i16 = arith.constant 0 : i16
  affine.for %arg0 = -2 to 0 {
    affine.if affine_set<(d0, d1)[s0] : (d0 mod 2 - 2 >= 0)>(%c0, %arg0)[%c0] {
    } else {
      affine.store %c0_i16, %alloc[%c0, %c0] : memref<1x1xi16>
    }
  }
  return
}

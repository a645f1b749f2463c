// RUN: mlir-opt %s --affine-data-copy-generate -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @f2(%arg0: memref<2xi32>) {
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() : memref<2xi32>
  affine.for %arg0 = 0 to min affine_map<()[s0] -> (1, s0)>()[%c1] {
    affine.store %c0_i32, %alloc[%c1] : memref<2xi32>
    func.call @f2(%alloc) : (memref<2xi32>) -> ()
  }
  %0 = memref.load %alloc[%c1] : memref<2xi32>
  vector.print %0 : i32
  return
}

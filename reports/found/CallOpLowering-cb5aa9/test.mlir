// RUN: mlir-opt %s --convert-func-to-llvm -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func private @f3() -> memref<*xi128> {
  %alloc = memref.alloc() : memref<1xi128>
  %cast = memref.cast %alloc : memref<1xi128> to memref<*xi128>
  return %cast : memref<*xi128>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = call @f3() : () -> memref<*xi128>
  %dim = memref.dim %0, %c0 : memref<*xi128>
  vector.print %dim : index
  return
}

// RUN: mlir-opt %s --convert-index-to-llvm -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func private @f2(%arg0: index) -> index {
  %c-1 = arith.constant -1 : index
  %0 = index.floordivs %arg0, %c-1
  return %0 : index
}
func.func @main() {
  %c-9223372036854775807 = arith.constant -9223372036854775807 : index
  %0 = call @f2(%c-9223372036854775807) : (index) -> index
  return
}

// RUN: mlir-opt %s --sroa -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i8 = arith.constant 0 : i8
  %alloca = memref.alloca() {alignment = 64 : i64} : memref<2xi8>
  memref.store %c0_i8, %alloca[%c0] : memref<2xi8>
  %0 = memref.load %alloca[%c0] {alignment = 64 : i64} : memref<2xi8>
  vector.print %0 : i8
  return
}

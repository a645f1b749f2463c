// RUN: mlir-opt %s --canonicalize -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @f3(%arg0: index, %arg1: index) -> tensor<?xi16> {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<2xi16>
  %cst_0 = arith.constant dense<0> : tensor<1xi16>
  %cast = tensor.cast %cst_0 : tensor<1xi16> to tensor<?xi16>
  %0 = scf.for %arg2 = %c0 to %arg0 step %arg1 iter_args(%arg3 = %cast) -> (tensor<?xi16>) {
    %cast_1 = tensor.cast %cst : tensor<2xi16> to tensor<?xi16>
    scf.yield %cast_1 : tensor<?xi16>
  }
  return %0 : tensor<?xi16>
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %0 = call @f3(%c1, %c1) : (index, index) -> tensor<?xi16>
  return
}

// RUN: mlir-opt %s --canonicalize -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %cst = arith.constant dense<0> : tensor<2x5x2x1xi64>
  %c0_i64 = arith.constant 0 : i64
  %c1 = arith.constant 1 : index
  %splat = tensor.splat %c0_i64[%c1, %c2, %c1] : tensor<?x?x?xi64>
  %inserted_slice = tensor.insert_slice %splat into %cst[1, 0, 1, 0] [%c1, %c2, %c1, 1] [2, 1, 3, -1] : tensor<?x?x?xi64> into tensor<2x5x2x1xi64>
  %collapsed = tensor.collapse_shape %inserted_slice [[0, 1], [2], [3]] : tensor<2x5x2x1xi64> into tensor<10x2x1xi64>
  %extracted = tensor.extract %collapsed[%c1, %c1, %c0] : tensor<10x2x1xi64>
  vector.print %extracted : i64
  return
}

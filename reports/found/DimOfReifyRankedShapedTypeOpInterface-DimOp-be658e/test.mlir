// RUN: mlir-opt %s --linalg-fold-unit-extent-dims -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func private @f2() -> tensor<1x?x1xi32> {
  %cst = arith.constant dense<0> : tensor<1x1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1x1xi32>
  %cst_1 = arith.constant dense<0> : tensor<1x1x1xi32>
  %cast = tensor.cast %cst_1 : tensor<1x1x1xi32> to tensor<1x?x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst, %cst_0 : tensor<1x1x1xi32>, tensor<1x1x1xi32>) outs(%cast : tensor<1x?x1xi32>) {
  ^bb0(%in: i32, %in_2: i32, %out: i32):
    %c0_i32 = arith.constant 0 : i32
    linalg.yield %c0_i32 : i32
  } -> tensor<1x?x1xi32>
  return %0 : tensor<1x?x1xi32>
}
func.func @main() {
  %0 = call @f2() : () -> tensor<1x?x1xi32>
  return
}

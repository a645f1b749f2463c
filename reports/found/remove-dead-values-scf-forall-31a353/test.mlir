// RUN: mlir-opt %s --remove-dead-values -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<6xi8>
  %cast = tensor.cast %cst : tensor<6xi8> to tensor<?xi8>
  %0 = scf.forall (%arg0) = (-2) to (%c2) step (%c2) shared_outs(%arg1 = %cast) -> (tensor<?xi8>) {
    %1 = arith.addi %arg0, %c2 : index
    %cst_0 = arith.constant dense<0> : tensor<1xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %cst_0 into %arg1[%1] [1] [1] : tensor<1xi8> into tensor<?xi8>
    }
  }
  %dim = tensor.dim %0, %c0 : tensor<?xi8>
  scf.for %arg0 = %c0 to %dim step %c2 {
    %c0_0 = arith.constant 0 : index
    vector.print %c0_0 : index
  }
  return
}

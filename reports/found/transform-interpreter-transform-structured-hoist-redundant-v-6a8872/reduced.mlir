// passes: --transform-interpreter
// expect: 1
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c0_i32 = arith.constant 0 : i32
  %cst = arith.constant dense<1> : vector<2x1xi32>
  %c2 = arith.constant 2 : index
  %alloca = memref.alloca(%c2, %c3) : memref<?x?x2xi32>
  scf.for %arg0 = %c1 to %c3 step %c1 {
    %cst_0 = arith.constant dense<false> : vector<1x2xi1>
    %1 = vector.transfer_read %alloca[%c1, %c1, %c1], %c0_i32, %cst_0 {in_bounds = [true, true], permutation_map = affine_map<(d0, d1, d2) -> (d1, d0)>} : memref<?x?x2xi32>, vector<2x1xi32>
    %2 = arith.addi %1, %cst : vector<2x1xi32>
    vector.transfer_write %2, %alloca[%c1, %c1, %c1] {in_bounds = [true, true], permutation_map = affine_map<(d0, d1, d2) -> (d1, d0)>} : vector<2x1xi32>, memref<?x?x2xi32>
  }
  %0 = memref.load %alloca[%c1, %c1, %c1] : memref<?x?x2xi32>
  vector.print %0 : i32
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match ops{["func.func"]} in %arg2 : (!transform.any_op) -> !transform.op<"func.func">
        %1 = transform.structured.hoist_redundant_vector_transfers %0 : (!transform.op<"func.func">) -> !transform.any_op
      }
    }
    transform.yield 
  }
}

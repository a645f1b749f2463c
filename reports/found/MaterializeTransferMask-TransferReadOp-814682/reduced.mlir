// passes: --transform-interpreter
// expect: 1
memref.global "private" @data1 : memref<2x1xi16> = dense<1>
func.func private @f3(%arg0: index) {
  %c0_i16 = arith.constant 0 : i16
  %0 = memref.get_global @data1 : memref<2x1xi16>
  %c0 = arith.constant 0 : index
  %1 = vector.transfer_read %0[%arg0, %c0], %c0_i16 {permutation_map = affine_map<(d0, d1) -> (d0)>} : memref<2x1xi16>, vector<2xi16>
  %c1 = arith.constant 1 : index
  %2 = vector.extract %1[%c1] : i16 from vector<2xi16>
  vector.print %2 : i16
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @f3(%c0) : (index) -> ()
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
      apply_patterns to %0 {
        transform.apply_patterns.vector.materialize_masks
      } : !transform.op<"func.func">
    }
    transform.yield 
  }
}

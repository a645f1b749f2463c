// passes: --transform-interpreter
// expect:
func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() {alignment = 256 : i64} : memref<i32>
  memref.store %c0_i32, %alloc[] {alignment = 256 : i64} : memref<i32>
  memref.dealloc %alloc : memref<i32>
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match ops{["func.func"]} in %arg2 : (!transform.any_op) -> !transform.op<"func.func">
        apply_patterns to %0 {
          transform.apply_patterns.memref.alloc_to_alloca
        } : !transform.op<"func.func">
      }
    }
    transform.yield 
  }
}

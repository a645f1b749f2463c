// passes: --transform-interpreter
// expect: 0
func.func private @show(%arg0: memref<i32>) {
  %c0_i32 = arith.constant 0 : i32
  vector.print %c0_i32 : i32
  return
}
func.func @main() {
  %alloca = memref.alloca() : memref<i32>
  call @show(%alloca) : (memref<i32>) -> ()
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.memref.erase_dead_alloc_and_stores %arg0 : (!transform.any_op) -> ()
    transform.yield 
  }
}

// passes: --transform-interpreter
// expect: 0
func.func @main() {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %cst = arith.constant dense<1> : vector<1xi32>
  %cst_0 = arith.constant dense<0> : vector<1xi32>
  %alloca = memref.alloca() : memref<1xi32>
  %alloca_1 = memref.alloca() : memref<1xi32>
  %0 = arith.select %true, %alloca, %alloca_1 : memref<1xi32>
  vector.transfer_write %cst, %alloca[%c0] {in_bounds = [true]} : vector<1xi32>, memref<1xi32>
  vector.transfer_write %cst_0, %0[%c0] {in_bounds = [true]} : vector<1xi32>, memref<1xi32>
  %1 = vector.transfer_read %alloca[%c0], %c0_i32 {in_bounds = [true]} : memref<1xi32>, vector<1xi32>
  %2 = vector.extract %1[0] : i32 from vector<1xi32>
  vector.print %2 : i32
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.memref.erase_dead_alloc_and_stores %arg0 : (!transform.any_op) -> ()
    transform.yield 
  }
}

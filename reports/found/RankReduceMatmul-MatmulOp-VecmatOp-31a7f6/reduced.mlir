// passes: --test-linalg-rank-reduce-contraction-ops
// expect: 65531
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<-5> : tensor<1x1xi16>
  %cst_0 = arith.constant dense<1> : tensor<1x1xi16>
  %cst_1 = arith.constant dense<0> : tensor<1x1xi32>
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%cst, %cst_0 : tensor<1x1xi16>, tensor<1x1xi16>) outs(%cst_1 : tensor<1x1xi32>) -> tensor<1x1xi32>
  %extracted = tensor.extract %0[%c0, %c0] : tensor<1x1xi32>
  vector.print %extracted : i32
  return
}

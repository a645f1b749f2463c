// passes: --one-shot-bufferize
// expect: 0
ml_program.global private mutable @s(dense<0> : tensor<1xi64>) : tensor<1xi64>
func.func @main() {
  %c0 = arith.constant 0 : index
  %s = ml_program.global_load @s : tensor<1xi64>
  %cst = arith.constant dense<0> : tensor<1xi64>
  ml_program.global_store @s = %cst : tensor<1xi64>
  %extracted = tensor.extract %s[%c0] : tensor<1xi64>
  vector.print %extracted : i64
  return
}

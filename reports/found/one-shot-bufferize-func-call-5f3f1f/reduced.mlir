// passes: --one-shot-bufferize="bufferize-function-boundaries"
// expect: 0
func.func private @f1() -> tensor<1xi32> {
  %cst = arith.constant dense<0> : tensor<1xi32>
  return %cst : tensor<1xi32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %0 = call @f1() : () -> tensor<1xi32>
  %inserted = tensor.insert %c0_i32 into %0[%c0] : tensor<1xi32>
  %extracted = tensor.extract %inserted[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

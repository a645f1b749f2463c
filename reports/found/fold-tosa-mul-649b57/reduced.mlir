// passes: --canonicalize
// expect: -128
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<1> : tensor<1xi16>
  %cst_0 = arith.constant dense<-128> : tensor<1xi16>
  %cst_1 = arith.constant dense<0> : tensor<1xi8>
  %0 = tosa.mul %cst, %cst_0, %cst_1 : (tensor<1xi16>, tensor<1xi16>, tensor<1xi8>) -> tensor<1xi32>
  %extracted = tensor.extract %0[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}

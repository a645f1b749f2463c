// passes: --canonicalize
// expect: 0
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<1x1x1xi8>
  %extracted_slice = tensor.extract_slice %cst[0, 0, 0] [%c1, %c0, 1] [-1, 1, 1] : tensor<1x1x1xi8> to tensor<?x?xi8>
  %dim = tensor.dim %extracted_slice, %c1 : tensor<?x?xi8>
  vector.print %dim : index
  return
}

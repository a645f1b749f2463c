// passes: --math-expand-ops
// expect: inf
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0.000000e+00> : tensor<1xbf16>
  %cst_0 = arith.constant dense<0x7F80> : tensor<1xbf16>
  %0 = math.fma %cst, %cst, %cst_0 : tensor<1xbf16>
  %1 = math.ceil %0 : tensor<1xbf16>
  %extracted = tensor.extract %1[%c0] : tensor<1xbf16>
  vector.print %extracted : bf16
  return
}

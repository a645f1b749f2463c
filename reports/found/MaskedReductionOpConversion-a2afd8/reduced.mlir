// passes: --convert-vector-to-llvm
// expect: -1.0
func.func @main() {
  %cst = arith.constant dense<0.000000e+00> : vector<1xf32>
  %cst_0 = arith.constant -1.000000e+00 : f32
  %cst_1 = arith.constant dense<false> : vector<1xi1>
  %0 = vector.mask %cst_1 { vector.reduction <maximumf>, %cst, %cst_0 : vector<1xf32> into f32 } : vector<1xi1> -> f32
  vector.print %0 : f32
  return
}

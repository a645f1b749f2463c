// passes: --convert-arith-to-apfloat
// expect: 1.0
func.func @main() {
  %cst = arith.constant 3.000000e+00 : f8E5M2FNUZ
  %cst_0 = arith.constant 2.000000e+00 : f8E5M2FNUZ
  %0 = arith.remf %cst, %cst_0 : f8E5M2FNUZ
  vector.print %0 : f8E5M2FNUZ
  return
}

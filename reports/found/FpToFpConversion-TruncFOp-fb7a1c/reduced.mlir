// passes: --convert-arith-to-apfloat
// expect: -10.0
func.func @main() {
  %cst = arith.constant -1.100000e+01 : f32
  %0 = arith.truncf %cst upward : f32 to f8E5M2FNUZ
  vector.print %0 : f8E5M2FNUZ
  return
}

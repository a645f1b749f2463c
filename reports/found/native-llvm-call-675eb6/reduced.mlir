// passes: 
// expect: 3
func.func @main() {
  %cst = arith.constant 3.500000e+00 : f8E4M3FNUZ
  %0 = arith.fptoui %cst : f8E4M3FNUZ to i32
  vector.print %0 : i32
  return
}

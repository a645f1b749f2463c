// passes: --math-expand-ops
// expect: 10
func.func @main() {
  %cst = arith.constant 1.000000e+00 : bf16
  %0 = arith.fptosi %cst : bf16 to i11
  %1 = math.ctlz %0 : i11
  vector.print %1 : i11
  return
}

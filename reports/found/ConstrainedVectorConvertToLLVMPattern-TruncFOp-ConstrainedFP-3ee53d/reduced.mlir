// passes: --convert-arith-to-llvm
// expect:
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = arith.maxnumf %cst, %cst : f32
  %1 = arith.truncf %0 to_nearest_away : f32 to bf16
  return
}

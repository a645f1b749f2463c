// passes: --arith-expand
// expect: 0.0
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = affine.for %arg0 = -2 to 3 iter_args(%arg1 = %cst) -> (f32) {
    %cst_0 = arith.constant -0.000000e+00 : f32
    %1 = arith.maximumf %arg1, %cst_0 : f32
    affine.yield %1 : f32
  } {scheduled}
  vector.print %0 : f32
  return
}

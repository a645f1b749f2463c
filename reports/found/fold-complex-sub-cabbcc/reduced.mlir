// passes: --canonicalize
// expect: nan
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = complex.create %cst, %cst : complex<f32>
  %cst_0 = arith.constant 0xFF800000 : f32
  %1 = complex.create %cst, %cst_0 : complex<f32>
  %2 = complex.add %0, %1 : complex<f32>
  %3 = complex.sub %2, %1 : complex<f32>
  %4 = complex.im %3 : complex<f32>
  vector.print %4 : f32
  return
}

// passes: --convert-vector-to-scf
// expect:
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f32
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<2x1x2x2xf32>
  %cst_0 = arith.constant dense<true> : vector<1x1x2xi1>
  %0 = vector.transfer_read %alloc[%c1, %c1, %c1, %c1], %cst, %cst_0 {in_bounds = [false, true, false], permutation_map = affine_map<(d0, d1, d2, d3) -> (d2, d0, d1)>} : memref<2x1x2x2xf32>, vector<2x1x1xf32>
  %alloc_1 = memref.alloc() : memref<1x2x1xf32>
  vector.transfer_write %0, %alloc_1[%c1, %c1, %c1] : vector<2x1x1xf32>, memref<1x2x1xf32>
  return
}

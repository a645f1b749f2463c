// passes: --canonicalize
// expect: 2
func.func @main() {
  %cst = arith.constant dense<1> : vector<1x4x4xi32>
  %cst_0 = arith.constant dense<1> : vector<1xi32>
  %cst_1 = arith.constant dense<1> : vector<4x4xi32>
  %cst_2 = arith.constant dense<0> : vector<4x4xi32>
  %0 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0)>, affine_map<(d0, d1, d2) -> (d1, d2)>], iterator_types = ["reduction", "parallel", "parallel"], kind = #vector.kind<maxui>} %cst, %cst_0, %cst_2 : vector<1x4x4xi32>, vector<1xi32> into vector<4x4xi32>
  %1 = arith.addi %0, %cst_1 : vector<4x4xi32>
  %2 = vector.shape_cast %1 : vector<4x4xi32> to vector<16xi32>
  %c0 = arith.constant 0 : index
  %3 = vector.extract %2[%c0] : i32 from vector<16xi32>
  vector.print %3 : i32
  return
}

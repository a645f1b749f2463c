// passes: --test-vector-reduction-to-contract-patterns
// expect: 0
func.func @main() {
  %cst = arith.constant dense<1> : vector<1x1xi32>
  %c0_i32 = arith.constant 0 : i32
  %cst_0 = arith.constant dense<1> : vector<1x1xi32>
  %0 = vector.transpose %cst_0, [1, 0] : vector<1x1xi32> to vector<1x1xi32>
  %1 = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>], iterator_types = ["reduction", "reduction"], kind = #vector.kind<and>} %cst, %0, %c0_i32 : vector<1x1xi32>, vector<1x1xi32> into i32
  vector.print %1 : i32
  return
}

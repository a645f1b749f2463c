// passes: --canonicalize
// It is only compiled, not run.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<2x8xi32>
  %c4 = arith.constant 4 : index
  %c0_i32 = arith.constant 0 : i32
  memref.store %c0_i32, %alloc[%c0, %c4] : memref<2x8xi32>
  %0 = vector.transfer_read %alloc[%c0, %c1], %c0_i32 {in_bounds = [true, true]} : memref<2x8xi32>, vector<2x[2]xi32>
  %1 = vector.shape_cast %0 : vector<2x[2]xi32> to vector<[4]xi32>
  %2 = vector.extract %1[3] : i32 from vector<[4]xi32>
  vector.print %2 : i32
  return
}

// passes: --int-range-optimizations
// It is only compiled, not run.
func.func @main() {
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %vscale = vector.vscale
  %alloc = memref.alloc(%vscale) : memref<2x?xi32>
  %0 = vector.step : vector<[8]xindex>
  %1 = arith.index_cast %0 : vector<[8]xindex> to vector<[8]xi32>
  %2 = vector.create_mask %c1 : vector<[8]xi1>
  %3 = vector.broadcast %c1_i32 : i32 to vector<[8]xi32>
  %4 = arith.select %2, %1, %3 : vector<[8]xi1>, vector<[8]xi32>
  %5 = vector.create_mask %c1 : vector<[8]xi1>
  vector.maskedstore %alloc[%c1, %c1], %5, %4 : memref<2x?xi32>, vector<[8]xi1>, vector<[8]xi32>
  %6 = memref.load %alloc[%c1, %c1] : memref<2x?xi32>
  vector.print %6 : i32
  return
}

// passes: --canonicalize
// expect: 1 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i64 = arith.constant 0 : i64
  %alloc = memref.alloc() : memref<1x1xi64>
  %0 = vector.transfer_read %alloc[%c0, %c0], %c0_i64 : memref<1x1xi64>, vector<[2]xi64>
  %1 = vector.step : vector<[2]xindex>
  %cst = arith.constant dense<3> : vector<[2]xindex>
  %2 = arith.cmpi uge, %1, %cst : vector<[2]xindex>
  %c1_i64 = arith.constant 1 : i64
  %3 = vector.broadcast %c1_i64 : i64 to vector<[2]xi64>
  %4 = arith.select %2, %0, %3 : vector<[2]xi1>, vector<[2]xi64>
  vector.print %4 : vector<[2]xi64>
  return
}

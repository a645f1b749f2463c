// passes: --test-vector-emulate-masked-load-store
// It is only compiled, not run.
func.func @main() {
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1x8xi32>
  %cst = arith.constant dense<3> : vector<[4]xi32>
  %0 = vector.constant_mask [4] : vector<[4]xi1>
  vector.maskedstore %alloc[%c0, %c0], %0, %cst : memref<1x8xi32>, vector<[4]xi1>, vector<[4]xi32>
  %c5 = arith.constant 5 : index
  %1 = memref.load %alloc[%c0, %c5] : memref<1x8xi32>
  vector.print %1 : i32
  return
}

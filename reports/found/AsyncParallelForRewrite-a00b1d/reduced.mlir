// passes: --async-parallel-for
// expect:
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() : memref<1xi32>
  scf.parallel (%arg0) = (%c1) to (%c0) step (%c1) {
    memref.store %c0_i32, %alloc[%arg0] : memref<1xi32>
    scf.reduce 
  }
  return
}

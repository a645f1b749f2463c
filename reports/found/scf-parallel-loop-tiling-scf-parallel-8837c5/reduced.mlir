// passes: --scf-parallel-loop-tiling="no-min-max-bounds=true"
// expect: 0
func.func @main() {
  %c-1 = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %idx1 = index.constant 1
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() : memref<1xi32>
  scf.parallel (%arg0) = (%c-1) to (%c0) step (%idx1) {
    memref.store %c0_i32, %alloc[%c0] : memref<1xi32>
    scf.reduce 
  }
  %0 = memref.load %alloc[%c0] : memref<1xi32>
  vector.print %0 : i32
  return
}

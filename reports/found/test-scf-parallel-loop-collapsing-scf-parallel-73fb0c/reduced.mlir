// passes: --test-scf-parallel-loop-collapsing="collapsed-indices-0=0,1"
// expect:
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c0_i16 = arith.constant 0 : i16
  %alloc = memref.alloc() : memref<1xi16>
  scf.parallel (%arg0, %arg1) = (%c1, %c1) to (%c0, %c0) step (%c1, %c1) {
    memref.store %c0_i16, %alloc[%c1] : memref<1xi16>
    scf.reduce 
  }
  return
}

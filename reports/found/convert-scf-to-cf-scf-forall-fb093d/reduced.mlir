// passes: --convert-scf-to-cf
// expect: 0
memref.global "private" @data0 : memref<1xi32> = dense<0>
func.func @main() {
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1xi32>
  scf.forall () in () {
    %1 = memref.get_global @data0 : memref<1xi32>
    memref.copy %1, %alloc : memref<1xi32> to memref<1xi32>
  }
  %0 = memref.load %alloc[%c0] : memref<1xi32>
  vector.print %0 : i32
  return
}

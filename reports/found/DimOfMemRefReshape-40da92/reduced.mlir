// passes: --convert-linalg-to-parallel-loops
// expect:
memref.global "private" @data0 : memref<2xindex> = dense<[2, 10]>
func.func @main() {
  %0 = memref.get_global @data0 : memref<2xindex>
  %c-1 = arith.constant -1 : index
  %alloc = memref.alloc() : memref<4x5xi32>
  %reshape = memref.reshape %alloc(%0) : (memref<4x5xi32>, memref<2xindex>) -> memref<?x10xi32>
  scf.index_switch %c-1 
  case 0 {
    %dim = memref.dim %reshape, %c-1 : memref<?x10xi32>
    vector.print %dim : index
    scf.yield
  }
  default {
  }
  return
}

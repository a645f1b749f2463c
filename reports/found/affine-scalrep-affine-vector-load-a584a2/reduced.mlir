// passes: --affine-scalrep
// expect: 0
func.func @main() {
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<2x6xi8>
  %cst = arith.constant dense<0> : vector<2xi8>
  affine.vector_store %cst, %alloc[0, 1] : memref<2x6xi8>, vector<2xi8>
  %0 = affine.vector_load %alloc[0, 0] : memref<2x6xi8>, vector<2xi8>
  affine.vector_store %0, %alloc[symbol(%c0), 1] : memref<2x6xi8>, vector<2xi8>
  %c2 = arith.constant 2 : index
  %1 = memref.load %alloc[%c0, %c2] : memref<2x6xi8>
  vector.print %1 : i8
  return
}

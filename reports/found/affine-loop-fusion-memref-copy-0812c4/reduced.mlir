// passes: --affine-loop-fusion
// expect: 1
func.func @main() {
  %c0_i8 = arith.constant 0 : i8
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<2x2x2xi8>
  affine.store %c0_i8, %alloc[%c0, %c0, %c0] : memref<2x2x2xi8>
  %alloc_0 = memref.alloc() : memref<2x2x2xi8>
  memref.copy %alloc, %alloc_0 : memref<2x2x2xi8> to memref<2x2x2xi8>
  affine.for %arg0 = 0 to 2 {
    %c1_i8 = arith.constant 1 : i8
    %1 = affine.load %alloc_0[%c0, %c0, %arg0] : memref<2x2x2xi8>
    %2 = arith.addi %1, %c1_i8 : i8
    affine.store %2, %alloc_0[%c0, %c0, %arg0] : memref<2x2x2xi8>
  }
  %alloc_1 = memref.alloc() : memref<2x1xi8>
  affine.for %arg0 = 0 to 2 {
    %1 = affine.load %alloc_0[%c0, %arg0, %c0] : memref<2x2x2xi8>
    affine.store %1, %alloc_1[%arg0, %c0] : memref<2x1xi8>
  }
  %0 = memref.load %alloc_1[%c0, %c0] : memref<2x1xi8>
  vector.print %0 : i8
  return
}

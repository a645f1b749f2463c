// passes: --affine-loop-fusion
// expect: 0
memref.global "private" @g2 : memref<2xi32> = dense<0>
func.func @main() {
  %alloc = memref.alloc() : memref<2xi32>
  %0 = memref.get_global @g2 : memref<2xi32>
  affine.for %arg0 = 0 to 2 {
    %2 = affine.load %0[%arg0] : memref<2xi32>
    affine.store %2, %alloc[%arg0] : memref<2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %2 = affine.load %alloc[0] : memref<2xi32>
    %c1_i32 = arith.constant 1 : i32
    %3 = arith.addi %2, %c1_i32 : i32
    affine.store %3, %0[%arg0] : memref<2xi32>
  }
  %c0_i32 = arith.constant 0 : i32
  affine.store %c0_i32, %alloc[1] : memref<2xi32>
  %c0 = arith.constant 0 : index
  %1 = memref.load %alloc[%c0] : memref<2xi32>
  vector.print %1 : i32
  return
}

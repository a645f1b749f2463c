// passes: --affine-loop-invariant-code-motion
// expect: 2
memref.global "private" @g2 : memref<5xi32> = dense<0>
func.func @main() {
  %0 = memref.get_global @g2 : memref<5xi32>
  %reinterpret_cast = memref.reinterpret_cast %0 to offset: [0], sizes: [1], strides: [1] : memref<5xi32> to memref<1xi32, strided<[1]>>
  affine.for %arg0 = 0 to 4 {
    %2 = affine.load %reinterpret_cast[0] : memref<1xi32, strided<[1]>>
    %c1_i32 = arith.constant 1 : i32
    %3 = arith.addi %2, %c1_i32 : i32
    affine.store %3, %0[%arg0] : memref<5xi32>
  }
  %c1 = arith.constant 1 : index
  %1 = memref.load %0[%c1] : memref<5xi32>
  vector.print %1 : i32
  return
}

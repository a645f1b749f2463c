// passes: --affine-super-vectorize="virtual-vector-size=4"
// expect: 0
func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<2xi32>
  memref.store %c0_i32, %alloc[%c1] : memref<2xi32>
  affine.for %arg0 = 0 to %c1 step 3 {
    %c1_i32 = arith.constant 1 : i32
    affine.store %c1_i32, %alloc[%arg0] : memref<2xi32>
  }
  %0 = memref.load %alloc[%c1] : memref<2xi32>
  vector.print %0 : i32
  return
}

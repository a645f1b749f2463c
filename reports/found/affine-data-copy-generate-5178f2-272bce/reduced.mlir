// passes: --affine-data-copy-generate
// expect: 4
memref.global "private" @data1 : memref<6xi32> = dense<[1, 2, 3, 4, 5, 6]>
func.func @main() {
  %0 = memref.get_global @data1 : memref<6xi32>
  %false = arith.constant false
  %1 = arith.select %false, %0, %0 : memref<6xi32>
  affine.for %arg0 = 0 to 4 step 2 {
    %3 = affine.load %1[%arg0 + 3] : memref<6xi32>
    affine.store %3, %0[5] : memref<6xi32>
  }
  %c5 = arith.constant 5 : index
  %2 = memref.load %0[%c5] : memref<6xi32>
  vector.print %2 : i32
  return
}

// passes: --affine-loop-invariant-code-motion
// expect: 1
memref.global "private" @g2 : memref<6x1xi32> = dense<1>
func.func @main() {
  %c5 = arith.constant 5 : index
  %c0_i32 = arith.constant 0 : i32
  %0 = memref.get_global @g2 : memref<6x1xi32>
  affine.for %arg0 = 0 to %c5 step 3 {
    affine.for %arg1 = 1 to min affine_map<(d0) -> (6, d0 + 1)>(%arg0) {
      affine.store %c0_i32, %0[%arg0, 0] : memref<6x1xi32>
    }
  }
  %c0 = arith.constant 0 : index
  %1 = memref.load %0[%c0, %c0] : memref<6x1xi32>
  vector.print %1 : i32
  return
}

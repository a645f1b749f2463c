// passes: --fold-memref-alias-ops
// expect: 0 0 0 0
memref.global "private" @g : memref<1x4xi32> = dense<0>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %0 = memref.get_global @g : memref<1x4xi32>
  %expand_shape = memref.expand_shape %0 [[0], [1, 2]] output_shape [1, 2, 2] : memref<1x4xi32> into memref<1x2x2xi32>
  %1 = vector.transfer_read %expand_shape[%c0, %c0, %c0], %c0_i32 {in_bounds = [true, true]} : memref<1x2x2xi32>, vector<2x2xi32>
  vector.print %1 : vector<2x2xi32>
  return
}

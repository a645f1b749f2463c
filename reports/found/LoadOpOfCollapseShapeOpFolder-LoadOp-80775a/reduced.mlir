// passes: --fold-memref-alias-ops
// expect: 1 2 3 4 5 6 7 8
memref.global "private" @g : memref<2x2x1x2xi32> = dense<[[[[1, 2]], [[3, 4]]], [[[5, 6]], [[7, 8]]]]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g : memref<2x2x1x2xi32>
  %collapse_shape = memref.collapse_shape %0 [[0], [1, 2], [3]] : memref<2x2x1x2xi32> into memref<2x2x2xi32>
  %1 = vector.load %collapse_shape[%c0, %c0, %c0] : memref<2x2x2xi32>, vector<2x2x2xi32>
  vector.print %1 : vector<2x2x2xi32>
  return
}

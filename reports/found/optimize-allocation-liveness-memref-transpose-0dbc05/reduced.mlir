// passes: --optimize-allocation-liveness
// expect: 0
memref.global "private" @g2 : memref<1x1x4xi57> = dense<0>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc(%c1) : memref<?x1x4xi57>
  %0 = memref.get_global @g2 : memref<1x1x4xi57>
  memref.copy %0, %alloc : memref<1x1x4xi57> to memref<?x1x4xi57>
  %transpose = memref.transpose %alloc (d0, d1, d2) -> (d1, d0, d2) : memref<?x1x4xi57> to memref<1x?x4xi57, strided<[4, 4, 1]>>
  %1 = memref.load %transpose[%c0, %c0, %c0] : memref<1x?x4xi57, strided<[4, 4, 1]>>
  vector.print %1 : i57
  memref.dealloc %alloc : memref<?x1x4xi57>
  return
}

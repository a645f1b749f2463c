// passes: --convert-bufferization-to-memref
// expect: 0
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c0_i64 = arith.constant 0 : i64
  %alloc = memref.alloc() : memref<2x5xi64>
  linalg.fill ins(%c0_i64 : i64) outs(%alloc : memref<2x5xi64>)
  %subview = memref.subview %alloc[0, 0] [2, %c1] [1, 1] : memref<2x5xi64> to memref<2x?xi64, strided<[5, 1]>>
  %0 = bufferization.clone %subview : memref<2x?xi64, strided<[5, 1]>> to memref<2x?xi64, strided<[5, 1]>>
  %1 = memref.load %0[%c0, %c0] : memref<2x?xi64, strided<[5, 1]>>
  vector.print %1 : i64
  return
}

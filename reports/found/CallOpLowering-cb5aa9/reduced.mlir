// passes: --convert-func-to-llvm
// expect: 1
func.func private @f3() -> memref<*xi128> {
  %alloc = memref.alloc() : memref<1xi128>
  %cast = memref.cast %alloc : memref<1xi128> to memref<*xi128>
  return %cast : memref<*xi128>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = call @f3() : () -> memref<*xi128>
  %dim = memref.dim %0, %c0 : memref<*xi128>
  vector.print %dim : index
  return
}

// passes: --buffer-results-to-out-params="hoist-static-allocs=true"
// expect: 0
memref.global "private" @data1 : memref<1xi64> = dense<0>
func.func private @f2() -> memref<1xi64> {
  %0 = memref.get_global @data1 : memref<1xi64>
  %1 = bufferization.clone %0 : memref<1xi64> to memref<1xi64>
  return %1 : memref<1xi64>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = call @f2() : () -> memref<1xi64>
  %1 = memref.load %0[%c0] : memref<1xi64>
  vector.print %1 : i64
  return
}

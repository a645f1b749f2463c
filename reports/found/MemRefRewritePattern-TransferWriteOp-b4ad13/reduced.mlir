// passes: --flatten-memref
// expect: 1
memref.global "private" @g : memref<1x1xi64> = dense<1>
func.func @main() {
  %cst = arith.constant dense<false> : vector<1xi1>
  %cst_0 = arith.constant dense<0> : vector<1xi64>
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g : memref<1x1xi64>
  vector.transfer_write %cst_0, %0[%c0, %c0], %cst {in_bounds = [true]} : vector<1xi64>, memref<1x1xi64>
  %1 = memref.load %0[%c0, %c0] : memref<1x1xi64>
  vector.print %1 : i64
  return
}

// passes: --test-emulate-narrow-int="arith-compute-bitwidth=1"
// expect: 0 0
func.func @f(%arg0: index) {
  %alloc = memref.alloc() : memref<4xi2>
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : vector<4xi2>
  vector.store %cst, %alloc[%c0] : memref<4xi2>, vector<4xi2>
  %cst_0 = arith.constant dense<true> : vector<2xi1>
  %cst_1 = arith.constant dense<0> : vector<2xi2>
  %0 = vector.maskedload %alloc[%arg0], %cst_0, %cst_1 : memref<4xi2>, vector<2xi1>, vector<2xi2> into vector<2xi2>
  %1 = arith.extui %0 : vector<2xi2> to vector<2xi32>
  vector.print %1 : vector<2xi32>
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @f(%c0) : (index) -> ()
  return
}

// passes: --test-vector-chained-reduction-folding-patterns
// expect: 0.0
func.func @f3(%arg0: index) -> memref<1xi64> {
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<0.000000e+00> : vector<1xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : vector<1xf32>
  %cst_1 = arith.constant 1.000000e+00 : f32
  %alloc = memref.alloc() : memref<1xi64>
  %0 = arith.cmpi slt, %arg0, %c1 : index
  %1 = scf.if %0 -> (memref<1xi64>) {
    %2 = vector.reduction <minnumf>, %cst_0, %cst_1 : vector<1xf32> into f32
    %3 = vector.reduction <add>, %cst, %2 : vector<1xf32> into f32
    vector.print %3 : f32
    %4 = func.call @f3(%c1) : (index) -> memref<1xi64>
    scf.yield %4 : memref<1xi64>
  } else {
    scf.yield %alloc : memref<1xi64>
  }
  return %1 : memref<1xi64>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = call @f3(%c0) : (index) -> memref<1xi64>
  return
}

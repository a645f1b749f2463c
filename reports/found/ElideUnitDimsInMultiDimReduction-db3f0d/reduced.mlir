// passes: --canonicalize
// expect: 0
func.func @main() {
  %cst = arith.constant dense<0> : vector<1xi8>
  %c0 = arith.constant 0 : index
  %cst_0 = arith.constant dense<1> : vector<1x1xi8>
  %cst_1 = arith.constant dense<false> : vector<1x1xi1>
  %0 = vector.mask %cst_1 { vector.multi_reduction <minsi>, %cst_0, %cst [0] : vector<1x1xi8> to vector<1xi8> } : vector<1x1xi1> -> vector<1xi8>
  %1 = vector.extract %0[%c0] : i8 from vector<1xi8>
  vector.print %1 : i8
  return
}

// passes: --canonicalize
// expect: 8
func.func @main() {
  %cst = arith.constant dense<8> : vector<[1]xi16>
  %0 = vector.broadcast %cst : vector<[1]xi16> to vector<2x[1]xi16>
  %1 = vector.extract %0[1] : vector<[1]xi16> from vector<2x[1]xi16>
  %2 = vector.reduction <xor>, %1 : vector<[1]xi16> into i16
  vector.print %2 : i16
  return
}

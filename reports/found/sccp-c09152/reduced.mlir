// passes: --sccp
// expect: -1 0 1 2 3 4 -6 -5 -4 -3 -2 -1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<[-1, 0, 1, 2, 3, 4, -6, -5, -4, -3, -2, -1]> : vector<12xi64>
  %c12 = arith.constant 12 : index
  %c-12 = arith.constant -12 : index
  cf.br ^bb1(%c-12 : index)
^bb1(%0: index):  // 2 preds: ^bb0, ^bb2
  %1 = arith.cmpi slt, %0, %c0 : index
  cf.cond_br %1, ^bb2, ^bb3
^bb2:  // pred: ^bb1
  %2 = arith.addi %0, %c12 : index
  %3 = vector.extract %cst[%2] : i64 from vector<12xi64>
  vector.print %3 : i64
  %4 = arith.addi %0, %c1 : index
  cf.br ^bb1(%4 : index)
^bb3:  // pred: ^bb1
  return
}

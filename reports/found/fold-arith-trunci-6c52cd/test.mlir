// RUN: mlir-opt %s --canonicalize -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func private @f1(%arg0: i16) -> i128 {
  %c0 = arith.constant 0 : index
  %c0_i128 = arith.constant 0 : i128
  %c1 = arith.constant 1 : index
  cf.br ^bb1(%c0, %c0_i128 : index, i128)
^bb1(%0: index, %1: i128):  // 2 preds: ^bb0, ^bb2
  %2 = arith.cmpi slt, %0, %c1 : index
  cf.cond_br %2, ^bb2(%0, %1 : index, i128), ^bb3(%0, %1 : index, i128)
^bb2(%3: index, %4: i128):  // pred: ^bb1
  %5 = arith.extui %arg0 : i16 to i128
  cf.br ^bb1(%c1, %5 : index, i128)
^bb3(%6: index, %7: i128):  // pred: ^bb1
  return %7 : i128
}
func.func @f3(%arg0: i128) -> i128 {
  %0 = arith.trunci %arg0 : i128 to i64
  %1 = arith.trunci %0 overflow<nsw> : i64 to i16
  %2 = call @f1(%1) : (i16) -> i128
  return %2 : i128
}
func.func @main() {
  %c5192296858534827628530496329220097_i128 = arith.constant 5192296858534827628530496329220097 : i128
  %0 = call @f3(%c5192296858534827628530496329220097_i128) : (i128) -> i128
  %1 = arith.trunci %0 : i128 to i64
  vector.print %1 : i64
  return
}

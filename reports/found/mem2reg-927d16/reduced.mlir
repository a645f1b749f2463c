// passes: --mem2reg
// expect: 0
func.func @main() {
  %0 = llvm.mlir.constant(1 : i32) : i32
  %1 = llvm.mlir.constant(true) : i1
  %c0_i16 = arith.constant 0 : i16
  %2 = llvm.mlir.constant(0 : i8) : i8
  %3 = llvm.alloca %0 x i16 : (i32) -> !llvm.ptr
  llvm.cond_br %1, ^bb1, ^bb2
^bb1:  // pred: ^bb0
  llvm.store %c0_i16, %3 : i16, !llvm.ptr
  llvm.br ^bb2
^bb2:  // 2 preds: ^bb0, ^bb1
  llvm.store %2, %3 : i8, !llvm.ptr
  %4 = llvm.load %3 : !llvm.ptr -> i16
  vector.print %4 : i16
  return
}

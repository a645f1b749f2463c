// passes: --mem2reg
// expect:
func.func @main() {
  %0 = llvm.mlir.constant(32 : i64) : i64
  %1 = llvm.alloca %0 x i8 : (i64) -> !llvm.ptr
  %2 = llvm.mlir.constant(1 : i32) : i32
  %3 = llvm.mlir.constant(16 : i64) : i64
  %4 = llvm.alloca %2 x vector<4xf32> : (i32) -> !llvm.ptr
  "llvm.intr.memcpy"(%4, %1, %3) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  return
}

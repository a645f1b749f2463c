// RUN: mlir-opt %s --convert-func-to-llvm | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT: llvm.func @free(!llvm.ptr)
// CHECK-NEXT: llvm.func @malloc(i64) -> !llvm.ptr
// CHECK-NEXT{LITERAL}: llvm.func @f3() -> !llvm.struct<(i64, ptr)> attributes {sym_visibility = "private"} {
// CHECK-NEXT: %alloc = memref.alloc() : memref<1xi128>
// CHECK-NEXT: %cast = memref.cast %alloc : memref<1xi128> to memref<*xi128>
// CHECK-NEXT: %0 = builtin.unrealized_conversion_cast %cast : memref<*xi128> to !llvm.struct<(i64, ptr)>
// CHECK-NEXT: %1 = llvm.mlir.constant(1 : index) : i64
// CHECK-NEXT: %2 = llvm.mlir.constant(2 : index) : i64
// CHECK-NEXT: %3 = llvm.mlir.constant(8 : index) : i64
// CHECK-NEXT: %4 = llvm.mlir.constant(8 : index) : i64
// CHECK-NEXT: %5 = llvm.mul %2, %4 : i64
// CHECK-NEXT{LITERAL}: %6 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT: %7 = llvm.mul %2, %6 : i64
// CHECK-NEXT: %8 = llvm.add %7, %1 : i64
// CHECK-NEXT: %9 = llvm.mul %8, %3 : i64
// CHECK-NEXT: %10 = llvm.add %5, %9 : i64
// CHECK-NEXT: %11 = llvm.call @malloc(%10) : (i64) -> !llvm.ptr
// CHECK-NEXT{LITERAL}: %12 = llvm.extractvalue %0[1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: "llvm.intr.memcpy"(%11, %12, %10) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
// CHECK-NEXT: %13 = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: %14 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: %15 = llvm.insertvalue %14, %13[0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: %16 = llvm.insertvalue %11, %15[1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT: llvm.return %16 : !llvm.struct<(i64, ptr)>
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: llvm.func @main() {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = llvm.call @f3() : () -> !llvm.struct<(i64, ptr)>
// CHECK-NEXT: %1 = llvm.mlir.constant(1 : index) : i64
// CHECK-NEXT: %2 = llvm.mlir.constant(2 : index) : i64
// CHECK-NEXT: %3 = llvm.mlir.constant(8 : index) : i64
// CHECK-NEXT: %4 = llvm.mlir.constant(8 : index) : i64
// CHECK-NEXT: %5 = llvm.mul %2, %4 : i64
// CHECK-NEXT{LITERAL}: %6 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT: %7 = llvm.mul %2, %6 : i64
// CHECK-NEXT: %8 = llvm.add %7, %1 : i64
// CHECK-NEXT: %9 = llvm.mul %8, %3 : i64
// CHECK-NEXT: %10 = llvm.add %5, %9 : i64
// CHECK-NEXT: %11 = llvm.alloca %10 x i8 : (i64) -> !llvm.ptr
// CHECK-NEXT{LITERAL}: %12 = llvm.extractvalue %0[1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: "llvm.intr.memcpy"(%11, %12, %10) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
// CHECK-NEXT: llvm.call @free(%12) : (!llvm.ptr) -> ()
// CHECK-NEXT: %13 = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: %14 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: %15 = llvm.insertvalue %14, %13[0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT{LITERAL}: %16 = llvm.insertvalue %11, %15[1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT: %17 = builtin.unrealized_conversion_cast %16 : !llvm.struct<(i64, ptr)> to memref<*xi128>
// CHECK-NEXT: %dim = memref.dim %17, %c0 : memref<*xi128>
// CHECK-NEXT: vector.print %dim : index
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func private @f3() -> memref<*xi128> {
  %alloc = memref.alloc() : memref<1xi128>
  %cast = memref.cast %alloc : memref<1xi128> to memref<*xi128>
  return %cast : memref<*xi128>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = call @f3() : () -> memref<*xi128>
  %dim = memref.dim %0, %c0 : memref<*xi128>
  vector.print %dim : index
  return
}

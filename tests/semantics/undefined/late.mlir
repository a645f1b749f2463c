// What goes wrong only after a loop's body has been prepared.
func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 20 : index
  %last = arith.constant 19 : i8
  %count = arith.constant 10 : i64
  %buffer = memref.alloca() : memref<10xi8>
  %pointer = llvm.alloca %count x i8 : (i64) -> !llvm.ptr
  scf.for %i = %zero to %end step %one {
    %byte = arith.index_cast %i : index to i8
    %long = arith.index_cast %i : index to i64
$body
  }
  return
}
// -----
// undefined: `arith.muli nsw`
%0 = arith.muli %byte, %byte overflow<nsw> : i8
vector.print %0 : i8
// -----
// undefined: divides by zero
%0 = arith.subi %last, %byte : i8
%1 = arith.divui %byte, %0 : i8
// -----
// undefined: `arith.shli`
%0 = arith.shli %byte, %byte : i8
vector.print %0 : i8
// -----
// undefined: `memref.store`
memref.store %byte, %buffer[%i] : memref<10xi8>
// -----
// undefined: `llvm.store`
%0 = llvm.getelementptr %pointer[%long] : (!llvm.ptr, i64) -> !llvm.ptr, i8
llvm.store %byte, %0 : i8, !llvm.ptr
// -----
// undefined: `llvm.getelementptr inbounds`
%0 = llvm.getelementptr inbounds %pointer[%long] : (!llvm.ptr, i64) -> !llvm.ptr, i8
%1 = llvm.icmp "eq" %0, %pointer : !llvm.ptr
vector.print %1 : i1

// expect: 1
%one = llvm.mlir.constant(1 : i64) : i64
%a = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
%address = llvm.ptrtoint %a : !llvm.ptr to i64
%again = llvm.inttoptr %address : i64 to !llvm.ptr
llvm.store %one, %again : i64, !llvm.ptr
%0 = llvm.load %a : !llvm.ptr -> i64
vector.print %0 : i64
// -----
// undefined: is outside its allocation
%one = llvm.mlir.constant(1 : i64) : i64
%a = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
%out = llvm.getelementptr inbounds %a[2] : (!llvm.ptr) -> !llvm.ptr, i64
%back = llvm.getelementptr %out[-2] : (!llvm.ptr) -> !llvm.ptr, i64
llvm.store %one, %back : i64, !llvm.ptr
// -----
// Without `inbounds`, a pointer may leave its allocation and come back.
// expect: 1
%one = llvm.mlir.constant(1 : i64) : i64
%a = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
%out = llvm.getelementptr %a[2] : (!llvm.ptr) -> !llvm.ptr, i64
%back = llvm.getelementptr %out[-2] : (!llvm.ptr) -> !llvm.ptr, i64
llvm.store %one, %back : i64, !llvm.ptr
%0 = llvm.load %a : !llvm.ptr -> i64
vector.print %0 : i64
// -----
// undefined: has bits in common
%one = llvm.mlir.constant(1 : i64) : i64
%0 = llvm.or disjoint %one, %one : i64
vector.print %0 : i64
// -----
// undefined: `llvm.zext nneg`
%a = llvm.mlir.constant(-1 : i8) : i8
%0 = llvm.zext nneg %a : i8 to i64
vector.print %0 : i64
// -----
// unsupported: the attribute `invariant`
%one = llvm.mlir.constant(1 : i64) : i64
%a = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
%0 = llvm.load %a invariant : !llvm.ptr -> i64

// -----
// unsupported: whose vectors differ in length
%four = llvm.mlir.constant(4 : i64) : i64
%a = llvm.alloca %four x i32 : (i64) -> !llvm.ptr
%mask = llvm.mlir.constant(dense<false> : vector<3xi1>) : vector<3xi1>
%passed = llvm.mlir.constant(dense<7> : vector<1xi32>) : vector<1xi32>
%0 = llvm.intr.masked.load %a, %mask, %passed {alignment = 4 : i32} : (!llvm.ptr, vector<3xi1>, vector<1xi32>) -> vector<1xi32>

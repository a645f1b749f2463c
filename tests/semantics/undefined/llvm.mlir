func.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %four = llvm.mlir.constant(4 : i32) : i32
  %poison = llvm.mlir.poison : i32
  %true = llvm.mlir.constant(true) : i1
  %null = llvm.mlir.zero : !llvm.ptr
  %p = llvm.alloca %four x i32 : (i32) -> !llvm.ptr
  %v = llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<2xi32>
  %all = llvm.mlir.constant(dense<true> : vector<2xi1>) : vector<2xi1>
$body
  return
}
// -----
// undefined: reaches the size of `llvm.alloca`
%r = llvm.alloca %poison x i32 : (i32) -> !llvm.ptr
// -----
// undefined: reads at 0x0, which belongs to no allocation
%r = llvm.load %null : !llvm.ptr -> i32
// -----
// undefined: writes at 0x0, which belongs to no allocation
llvm.store %one, %null : i32, !llvm.ptr
// -----
// undefined: writes 4 bytes at offset 16 of an allocation of 16 bytes
%end = llvm.getelementptr %p[4] : (!llvm.ptr) -> !llvm.ptr, i32
llvm.store %one, %end : i32, !llvm.ptr
// -----
// undefined: reads 4 bytes at offset 16 of an allocation of 16 bytes
%end = llvm.getelementptr %p[4] : (!llvm.ptr) -> !llvm.ptr, i32
%r = llvm.load %end : !llvm.ptr -> i32
// -----
// undefined: wraps on an offset of -1 × 4 bytes
%before = llvm.getelementptr nuw %p[-1] : (!llvm.ptr) -> !llvm.ptr, i32
%r = llvm.load %before : !llvm.ptr -> i32
// -----
// undefined: aligned to 8 bytes, and has one aligned to 4
%r = llvm.cmpxchg %p, %one, %one monotonic monotonic {alignment = 8} : !llvm.ptr, i32
// -----
// undefined: aligned to 4 bytes, and has one aligned to 2
%odd = llvm.getelementptr %p[6] : (!llvm.ptr) -> !llvm.ptr, i8
"llvm.intr.memcpy"(%p, %odd, %four) <{arg_attrs = [{llvm.align = 4}, {llvm.align = 4}, {}], isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
// -----
// undefined: copies between ranges that overlap
%next = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, i8
"llvm.intr.memcpy"(%p, %next, %four) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
// -----
// undefined: belongs to no allocation
"llvm.intr.memmove"(%p, %null, %four) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
// -----
// undefined: belongs to no allocation
%byte = llvm.mlir.constant(0 : i8) : i8
"llvm.intr.memset"(%null, %byte, %four) <{isVolatile = false}> : (!llvm.ptr, i8, i32) -> ()
// -----
// each: lifetime.start lifetime.end
// undefined: belongs to no allocation
llvm.intr.$1 %null : !llvm.ptr
// -----
// undefined: reaches the address of `llvm.intr.stackrestore`
%saved = llvm.mlir.poison : !llvm.ptr
llvm.intr.stackrestore %saved : !llvm.ptr
// -----
// undefined: assumes what is false
%false = llvm.mlir.constant(false) : i1
llvm.intr.assume %false : i1
// -----
// undefined: two addresses in one allocation are in two
llvm.intr.assume %true ["separate_storage"(%p, %p : !llvm.ptr, !llvm.ptr)] : i1
// -----
// undefined: asserts the rounding mode
%wide = llvm.mlir.constant(0.1 : f64) : f64
%r = llvm.intr.experimental.constrained.fptrunc %wide upward ignore : f64 to f32
// -----
// each: load/alignment=4:i32 expandload/
// undefined: belongs to no allocation
%r = "llvm.intr.masked.$1"(%null, %all, %v) <{$2}> : (!llvm.ptr, vector<2xi1>, vector<2xi32>) -> vector<2xi32>
// -----
// each: store/alignment=4:i32 compressstore/
// undefined: belongs to no allocation
"llvm.intr.masked.$1"(%v, %null, %all) <{$2}> : (vector<2xi32>, !llvm.ptr, vector<2xi1>) -> ()
// -----
// undefined: belongs to no allocation
%nulls = llvm.mlir.zero : vector<2x!llvm.ptr>
%r = llvm.intr.masked.gather %nulls, %all, %v {alignment = 4 : i32} : (vector<2x!llvm.ptr>, vector<2xi1>, vector<2xi32>) -> vector<2xi32>
// -----
// undefined: belongs to no allocation
%nulls = llvm.mlir.zero : vector<2x!llvm.ptr>
llvm.intr.masked.scatter %v, %nulls, %all {alignment = 4 : i32} : vector<2xi32>, vector<2xi1> into vector<2x!llvm.ptr>
// -----
// each: add/i32 mul/i32 and/i32 or/i32 xor/i32 smax/i32 smin/i32 umax/i32 umin/i32 fadd/f32 fmul/f32 fmax/f32 fmin/f32
// undefined: reaches the length
%start = llvm.mlir.zero : $2
%lanes = llvm.mlir.zero : vector<2x$2>
%r = "llvm.intr.vp.reduce.$1"(%start, %lanes, %all, %poison) : ($2, vector<2x$2>, vector<2xi1>, i32) -> $2
// -----
// undefined: reaches the address of `spirv.Load`
%array = spirv.Variable : !spirv.ptr<!spirv.array<2 x i32>, Function>
%beyond = spirv.AccessChain %array[%four] : !spirv.ptr<!spirv.array<2 x i32>, Function>, i32 -> !spirv.ptr<i32, Function>
%r = spirv.Load "Function" %beyond : i32
// -----
// each: IAdd ISub And Or Xor SMin SMax UMin UMax Exchange
// undefined: reaches the address of `spirv.Atomic$1`
%cell = spirv.Undef : !spirv.ptr<i32, StorageBuffer>
%r = spirv.Atomic$1 <Device> <None> %cell, %one : !spirv.ptr<i32, StorageBuffer>

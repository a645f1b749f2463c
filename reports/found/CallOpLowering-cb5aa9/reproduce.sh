#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with the tools. By default they are those that the fault was found with, or else on the PATH.
# MLIR_SECONDS is the CPU time after which a tool is taken to hang.
set -uo pipefail
found_with=/usr/lib/llvm-22/bin
tool() {
  if [ -n "${MLIR_BIN:-}" ]; then PATH=$MLIR_BIN command -v "$1"; else PATH=$found_with:$PATH command -v "$1"; fi
}
opt=$(tool mlir-opt) || exit 125
export LLVM_DISABLE_SYMBOLIZATION=1
seconds=${MLIR_SECONDS:-10}
ulimit -S -c 0 -d 4000000 -t "$seconds"
# A tool that has wrecked its heap can also wait for ever.
limited() { timeout --foreground -s KILL $((5 * seconds + 5)) "$@"; }

program='func.func private @f3() -> memref<*xi128> {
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
'

compile() { limited "$opt" --convert-func-to-llvm <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  llvm.func @free(!llvm.ptr)
  llvm.func @malloc(i64) -> !llvm.ptr
  llvm.func @f3() -> !llvm.struct<(i64, ptr)> attributes {sym_visibility = "private"} {
    %alloc = memref.alloc() : memref<1xi128>
    %cast = memref.cast %alloc : memref<1xi128> to memref<*xi128>
    %0 = builtin.unrealized_conversion_cast %cast : memref<*xi128> to !llvm.struct<(i64, ptr)>
    %1 = llvm.mlir.constant(1 : index) : i64
    %2 = llvm.mlir.constant(2 : index) : i64
    %3 = llvm.mlir.constant(8 : index) : i64
    %4 = llvm.mlir.constant(8 : index) : i64
    %5 = llvm.mul %2, %4 : i64
    %6 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)> 
    %7 = llvm.mul %2, %6 : i64
    %8 = llvm.add %7, %1 : i64
    %9 = llvm.mul %8, %3 : i64
    %10 = llvm.add %5, %9 : i64
    %11 = llvm.call @malloc(%10) : (i64) -> !llvm.ptr
    %12 = llvm.extractvalue %0[1] : !llvm.struct<(i64, ptr)> 
    "llvm.intr.memcpy"(%11, %12, %10) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    %13 = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
    %14 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)> 
    %15 = llvm.insertvalue %14, %13[0] : !llvm.struct<(i64, ptr)> 
    %16 = llvm.insertvalue %11, %15[1] : !llvm.struct<(i64, ptr)> 
    llvm.return %16 : !llvm.struct<(i64, ptr)>
  }
  llvm.func @main() {
    %c0 = arith.constant 0 : index
    %0 = llvm.call @f3() : () -> !llvm.struct<(i64, ptr)>
    %1 = llvm.mlir.constant(1 : index) : i64
    %2 = llvm.mlir.constant(2 : index) : i64
    %3 = llvm.mlir.constant(8 : index) : i64
    %4 = llvm.mlir.constant(8 : index) : i64
    %5 = llvm.mul %2, %4 : i64
    %6 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)> 
    %7 = llvm.mul %2, %6 : i64
    %8 = llvm.add %7, %1 : i64
    %9 = llvm.mul %8, %3 : i64
    %10 = llvm.add %5, %9 : i64
    %11 = llvm.alloca %10 x i8 : (i64) -> !llvm.ptr
    %12 = llvm.extractvalue %0[1] : !llvm.struct<(i64, ptr)> 
    "llvm.intr.memcpy"(%11, %12, %10) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    llvm.call @free(%12) : (!llvm.ptr) -> ()
    %13 = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
    %14 = llvm.extractvalue %0[0] : !llvm.struct<(i64, ptr)> 
    %15 = llvm.insertvalue %14, %13[0] : !llvm.struct<(i64, ptr)> 
    %16 = llvm.insertvalue %11, %15[1] : !llvm.struct<(i64, ptr)> 
    %17 = builtin.unrealized_conversion_cast %16 : !llvm.struct<(i64, ptr)> to memref<*xi128>
    %dim = memref.dim %17, %c0 : memref<*xi128>
    vector.print %dim : index
    llvm.return
  }
}'
actual=$(compile) || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
# Any other IR may be as wrong, so an interpreter judges it. MLIR_PLUMB names its program.
plumb=$(command -v "${MLIR_PLUMB:-}" || command -v mlir-plumb || command -v mlir-plumb) || exit 125
ulimit -S -d hard -t hard
"$plumb" check <(echo "$program") --after <(echo "$actual") --mlir "$opt"
status=$?
[ $status -le 1 ] || exit 125
exit $status

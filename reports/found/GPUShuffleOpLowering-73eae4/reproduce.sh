#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with the tools. By default they are those that the fault was found with, or else on the PATH.
# MLIR_SECONDS is the CPU time after which a tool is taken to hang.
set -uo pipefail
found_with='/usr/lib/llvm-22/bin'
tool() {
  if [ -n "${MLIR_BIN:-}" ]; then PATH=$MLIR_BIN command -v "$1"; else PATH=$found_with:$PATH command -v "$1"; fi
}
opt=$(tool 'mlir-opt') || exit 125
export LLVM_DISABLE_SYMBOLIZATION=1
seconds=${MLIR_SECONDS:-10}
ulimit -S -c 0 -d 4000000 -t "$seconds"
# A tool that has wrecked its heap can also wait for ever.
limited() { timeout -s KILL $((5 * seconds + 5)) "$@"; }

program='func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %alloc = memref.alloc() : memref<2xi32>
  gpu.launch blocks(%arg0, %arg1, %arg2) in (%arg6 = %c1, %arg7 = %c1, %arg8 = %c1) threads(%arg3, %arg4, %arg5) in (%arg9 = %c1, %arg10 = %c2, %arg11 = %c1) {
    %1 = arith.index_cast %arg4 : index to i32
    %shuffleResult, %valid = gpu.shuffle  up %1, %c1_i32, %c1_i32 : i32
    %2 = arith.select %valid, %shuffleResult, %1 : i32
    memref.store %2, %alloc[%arg4] : memref<2xi32>
    gpu.terminator
  }
  %0 = memref.load %alloc[%c1] : memref<2xi32>
  vector.print %0 : i32
  return
}
'

compile() { limited "$opt" --gpu-kernel-outlining --convert-gpu-to-rocdl <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --gpu-kernel-outlining --convert-gpu-to-rocdl </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='module attributes {gpu.container_module} {
  func.func @main() {
    %c1_i32 = arith.constant 1 : i32
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<2xi32>
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c2, %c1)  args(%c1_i32 : i32, %alloc : memref<2xi32>)
    %0 = memref.load %alloc[%c1] : memref<2xi32>
    vector.print %0 : i32
    return
  }
  gpu.module @main_kernel attributes {llvm.data_layout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"} {
    llvm.func @main_kernel(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: i64, %arg4: i64, %arg5: i64) attributes {gpu.kernel, gpu.known_block_size = array<i32: 1, 2, 1>, gpu.known_grid_size = array<i32: 1, 1, 1>, rocdl.flat_work_group_size = "2,2", rocdl.kernel, rocdl.reqd_work_group_size = array<i32: 1, 2, 1>} {
      %0 = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
      %1 = llvm.insertvalue %arg1, %0[0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %2 = llvm.insertvalue %arg2, %1[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %3 = llvm.insertvalue %arg3, %2[2] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %4 = llvm.insertvalue %arg4, %3[3, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %5 = llvm.insertvalue %arg5, %4[4, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %6 = rocdl.workitem.id.y range <i32, 0, 2> : i32
      %7 = llvm.sext %6 : i32 to i64
      %8 = llvm.trunc %7 : i64 to i32
      %9 = llvm.mlir.constant(0 : i32) : i32
      %10 = llvm.mlir.constant(-1 : i32) : i32
      %11 = rocdl.mbcnt.lo %10, %9 {res_attrs = [{llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, 32>}]} : (i32, i32) -> i32
      %12 = rocdl.mbcnt.hi %10, %11 {res_attrs = [{llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, 64>}]} : (i32, i32) -> i32
      %13 = llvm.mlir.constant(0 : i32) : i32
      %14 = llvm.sub %13, %arg0 : i32
      %15 = llvm.add %12, %arg0 : i32
      %16 = llvm.and %15, %14 : i32
      %17 = llvm.sub %12, %arg0 : i32
      %18 = llvm.icmp "slt" %17, %16 : i32
      %19 = llvm.select %18, %17, %12 : i1, i32
      %20 = llvm.mlir.constant(2 : i32) : i32
      %21 = llvm.shl %19, %20 : i32
      %22 = rocdl.ds_bpermute %21, %8 : (i32, i32) -> i32
      %23 = llvm.select %18, %22, %8 : i1, i32
      %24 = llvm.extractvalue %5[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %25 = llvm.getelementptr inbounds|nuw %24[%7] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      llvm.store %23, %25 : i32, !llvm.ptr
      llvm.return
    }
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1

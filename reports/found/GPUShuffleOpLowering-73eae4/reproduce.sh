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

program='module attributes {gpu.container_module} {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<2xi32>
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c2, %c1)  args(%alloc : memref<2xi32>)
    %0 = memref.load %alloc[%c1] : memref<2xi32>
    vector.print %0 : i32
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<2xi32>) kernel attributes {known_block_size = array<i32: 1, 2, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %c1_i32 = arith.constant 1 : i32
      %thread_id_y = gpu.thread_id  y
      %0 = arith.index_cast %thread_id_y : index to i32
      %shuffleResult, %valid = gpu.shuffle  up %0, %c1_i32, %c1_i32 : i32
      %1 = arith.select %valid, %shuffleResult, %0 : i32
      memref.store %1, %arg0[%thread_id_y] : memref<2xi32>
      gpu.return
    }
  }
}
'

compile() { limited "$opt" --convert-gpu-to-rocdl <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module attributes {gpu.container_module} {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<2xi32>
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c2, %c1)  args(%alloc : memref<2xi32>)
    %0 = memref.load %alloc[%c1] : memref<2xi32>
    vector.print %0 : i32
    return
  }
  gpu.module @main_kernel attributes {llvm.data_layout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"} {
    llvm.func @main_kernel(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64, %arg4: i64) attributes {gpu.kernel, gpu.known_block_size = array<i32: 1, 2, 1>, gpu.known_grid_size = array<i32: 1, 1, 1>, rocdl.flat_work_group_size = "2,2", rocdl.kernel, rocdl.reqd_work_group_size = array<i32: 1, 2, 1>} {
      %0 = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
      %1 = llvm.insertvalue %arg0, %0[0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %2 = llvm.insertvalue %arg1, %1[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %3 = llvm.insertvalue %arg2, %2[2] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %4 = llvm.insertvalue %arg3, %3[3, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %5 = llvm.insertvalue %arg4, %4[4, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %6 = llvm.mlir.constant(1 : i32) : i32
      %7 = rocdl.workitem.id.y range <i32, 0, 2> : i32
      %8 = llvm.sext %7 : i32 to i64
      %9 = llvm.trunc %8 : i64 to i32
      %10 = llvm.mlir.constant(0 : i32) : i32
      %11 = llvm.mlir.constant(-1 : i32) : i32
      %12 = rocdl.mbcnt.lo %11, %10 {res_attrs = [{llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, 32>}]} : (i32, i32) -> i32
      %13 = rocdl.mbcnt.hi %11, %12 {res_attrs = [{llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, 64>}]} : (i32, i32) -> i32
      %14 = llvm.mlir.constant(0 : i32) : i32
      %15 = llvm.sub %14, %6 : i32
      %16 = llvm.add %13, %6 : i32
      %17 = llvm.and %16, %15 : i32
      %18 = llvm.sub %13, %6 : i32
      %19 = llvm.icmp "slt" %18, %17 : i32
      %20 = llvm.select %19, %18, %13 : i1, i32
      %21 = llvm.mlir.constant(2 : i32) : i32
      %22 = llvm.shl %20, %21 : i32
      %23 = rocdl.ds_bpermute %22, %9 : (i32, i32) -> i32
      %24 = llvm.select %19, %23, %9 : i1, i32
      %25 = llvm.extractvalue %5[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %26 = llvm.getelementptr inbounds|nuw %25[%8] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      llvm.store %24, %26 : i32, !llvm.ptr
      llvm.return
    }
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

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

program='module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%arg0: index, %arg1: memref<1xi32, strided<[2]>>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %c1 = arith.constant 1 : index
      %c0_i32 = arith.constant 0 : i32
      scf.for %arg2 = %arg0 to %c1 step %c1 {
        memref.store %c0_i32, %arg1[%c1] : memref<1xi32, strided<[2]>>
      }
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<1xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [1], strides: [2] : memref<1xi32> to memref<1xi32, strided<[2]>>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)  args(%c1 : index, %reinterpret_cast : memref<1xi32, strided<[2]>>)
    return
  }
}
'

compile() { limited "$opt" --scf-for-loop-peeling="peel-front=true" <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --scf-for-loop-peeling="peel-front=true" </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='#map = affine_map<()[s0, s1] -> (s0 + s1)>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%arg0: index, %arg1: memref<1xi32, strided<[2]>>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %c1 = arith.constant 1 : index
      %c0_i32 = arith.constant 0 : i32
      %0 = affine.apply #map()[%arg0, %c1]
      scf.for %arg2 = %arg0 to %0 step %c1 {
        memref.store %c0_i32, %arg1[%c1] : memref<1xi32, strided<[2]>>
      }
      scf.for %arg2 = %0 to %c1 step %c1 {
        memref.store %c0_i32, %arg1[%c1] : memref<1xi32, strided<[2]>>
      }
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<1xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [1], strides: [2] : memref<1xi32> to memref<1xi32, strided<[2]>>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)  args(%c1 : index, %reinterpret_cast : memref<1xi32, strided<[2]>>)
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1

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

program='memref.global "private" @data0 : memref<2xindex> = dense<[2, 10]>
func.func @main() {
  %0 = memref.get_global @data0 : memref<2xindex>
  %c-1 = arith.constant -1 : index
  %alloc = memref.alloc() : memref<4x5xi32>
  %reshape = memref.reshape %alloc(%0) : (memref<4x5xi32>, memref<2xindex>) -> memref<?x10xi32>
  scf.index_switch %c-1 
  case 0 {
    %dim = memref.dim %reshape, %c-1 : memref<?x10xi32>
    vector.print %dim : index
    scf.yield
  }
  default {
  }
  return
}
'

compile() { limited "$opt" --convert-linalg-to-parallel-loops <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --convert-linalg-to-parallel-loops </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='module {
  memref.global "private" @data0 : memref<2xindex> = dense<[2, 10]>
  func.func @main() {
    %c-1 = arith.constant -1 : index
    %0 = memref.get_global @data0 : memref<2xindex>
    %1 = memref.load %0[%c-1] : memref<2xindex>
    scf.index_switch %c-1 
    case 0 {
      vector.print %1 : index
      scf.yield
    }
    default {
    }
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1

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
  %alloc = memref.alloc() : memref<0x1x1xi32>
  %cast = memref.cast %alloc : memref<0x1x1xi32> to memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
  %expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>
  return
}
'

compile() { limited "$opt" --generate-runtime-verification <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --generate-runtime-verification </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='module {
  func.func @main() {
    %alloc = memref.alloc() : memref<0x1x1xi32>
    %cast = memref.cast %alloc : memref<0x1x1xi32> to memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>
    %base_buffer, %offset, %sizes:3, %strides:3 = memref.extract_strided_metadata %cast : memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>> -> memref<i32>, index, index, index, index, index, index, index
    %cast_0 = memref.cast %alloc : memref<0x1x1xi32> to memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
    %c0 = arith.constant 0 : index
    %dim = memref.dim %cast_0, %c0 : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
    %c0_1 = arith.constant 0 : index
    %0 = arith.remsi %dim, %c0_1 : index
    %c0_2 = arith.constant 0 : index
    %1 = arith.cmpi eq, %0, %c0_2 : index
    cf.assert %1, "ERROR: Runtime op verification failed\0A%expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>\0A^ static result dims in reassoc group do not divide src dim evenly\0ALocation: loc(\22<stdin>\22:4:19)"
    %c1 = arith.constant 1 : index
    %dim_3 = memref.dim %cast_0, %c1 : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
    %c1_4 = arith.constant 1 : index
    %2 = arith.remsi %dim_3, %c1_4 : index
    %c0_5 = arith.constant 0 : index
    %3 = arith.cmpi eq, %2, %c0_5 : index
    cf.assert %3, "ERROR: Runtime op verification failed\0A%expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>\0A^ static result dims in reassoc group do not divide src dim evenly\0ALocation: loc(\22<stdin>\22:4:19)"
    %c2 = arith.constant 2 : index
    %dim_6 = memref.dim %cast_0, %c2 : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>>
    %c1_7 = arith.constant 1 : index
    %4 = arith.remsi %dim_6, %c1_7 : index
    %c0_8 = arith.constant 0 : index
    %5 = arith.cmpi eq, %4, %c0_8 : index
    cf.assert %5, "ERROR: Runtime op verification failed\0A%expand_shape = memref.expand_shape %cast [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>\0A^ static result dims in reassoc group do not divide src dim evenly\0ALocation: loc(\22<stdin>\22:4:19)"
    %expand_shape = memref.expand_shape %cast_0 [[0], [1], [2, 3]] output_shape [0, 1, 1, 1] : memref<0x1x1xi32, strided<[?, ?, ?], offset: ?>> into memref<0x1x1x1xi32, strided<[?, ?, ?, ?], offset: ?>>
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1

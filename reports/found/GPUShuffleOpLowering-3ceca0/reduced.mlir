// passes: --gpu-kernel-outlining --convert-gpu-to-nvvm
// expect:
func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %alloc = memref.alloc() : memref<1xi32>
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%arg0, %arg1, %arg2) in (%arg6 = %c2, %arg7 = %c2, %arg8 = %c2) threads(%arg3, %arg4, %arg5) in (%arg9 = %c2, %arg10 = %c2, %arg11 = %c2) {
    %c0_i32 = arith.constant 0 : i32
    %shuffleResult, %valid = gpu.shuffle  idx %c0_i32, %c1_i32, %c1_i32 : i32
    %c0 = arith.constant 0 : index
    %0 = memref.atomic_rmw xori %shuffleResult, %alloc[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  return
}

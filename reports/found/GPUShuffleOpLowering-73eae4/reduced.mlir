// passes: --gpu-kernel-outlining --convert-gpu-to-rocdl
// expect: 1
func.func @main() {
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

// passes: --remove-dead-values
// expect: 0
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1xi32>
  %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %alloc : memref<1xi32> -> memref<i32>, index, index, index
  scf.for %arg0 = %c0 to %c1 step %sizes {
    %c0_i32 = arith.constant 0 : i32
    vector.print %c0_i32 : i32
  }
  return
}

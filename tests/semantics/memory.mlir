// oracle: 6
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = memref.subview %g[0, 2] [2, 2] [1, -2] : memref<2x3xi32> to memref<2x2xi32, strided<[3, -2], offset: 2>>
  %t = memref.transpose %v (i, j) -> (j, i) : memref<2x2xi32, strided<[3, -2], offset: 2>> to memref<2x2xi32, strided<[-2, 3], offset: 2>>
  %0 = memref.load %t[%c0, %c1] : memref<2x2xi32, strided<[-2, 3], offset: 2>>
  vector.print %0 : i32
  return
}
// -----
// undefined: index [0, 3] in shape [2, 3]
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %0 = memref.load %g[%c0, %c3] : memref<2x3xi32>
  return
}
// -----
// undefined: needs an address aligned to 8 bytes
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %c0 = arith.constant 0 : index
  %0 = memref.load %g[%c0, %c0] {alignment = 8} : memref<2x3xi32>
  return
}
// -----
// undefined: to a view with strides [3, 1]
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %a = memref.cast %g : memref<2x3xi32> to memref<2x3xi32, strided<[?, ?]>>
  %b = memref.cast %a : memref<2x3xi32, strided<[?, ?]>> to memref<2x3xi32, strided<[4, 1]>>
  return
}
// -----
// undefined: views that overlap
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %a = memref.subview %g[0, 0] [1, 2] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[1]>>
  %b = memref.subview %g[0, 1] [1, 2] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[1], offset: 1>>
  memref.copy %a, %b : memref<2xi32, strided<[1]>> to memref<2xi32, strided<[1], offset: 1>>
  return
}
// -----
// undefined: maps two indices to one element
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %c0 = arith.constant 0 : index
  %v = memref.reinterpret_cast %g to offset: [0], sizes: [2, 2], strides: [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[1, 1]>>
  %0 = memref.load %v[%c0, %c0] : memref<2x2xi32, strided<[1, 1]>>
  memref.store %0, %v[%c0, %c0] : memref<2x2xi32, strided<[1, 1]>>
  return
}
// -----
// An address is no part of the meaning.
// oracle: ?
memref.global "private" @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @main() {
  %g = memref.get_global @g : memref<2x3xi32>
  %0 = memref.extract_aligned_pointer_as_index %g : memref<2x3xi32> -> index
  vector.print %0 : index
  return
}
// -----
// Copying what is uninitialized is defined.
// expect: 7
%c7 = arith.constant 7 : index
%a = memref.alloc() : memref<index>
%b = memref.alloca() : memref<index>
memref.copy %a, %b : memref<index> to memref<index>
memref.store %c7, %b[] : memref<index>
%0 = memref.load %b[] : memref<index>
vector.print %0 : index
// -----
// undefined: no longer allocated
%a = memref.alloc() : memref<i8>
memref.dealloc %a : memref<i8>
%0 = memref.load %a[] : memref<i8>
// -----
// undefined: no longer allocated
%a = memref.alloca_scope -> memref<i8> {
  %inner = memref.alloca() : memref<i8>
  memref.alloca_scope.return %inner : memref<i8>
}
%0 = memref.load %a[] : memref<i8>
// -----
// undefined: not the start of a heap allocation
%a = memref.alloca() : memref<i8>
memref.dealloc %a : memref<i8>
// -----
// unsupported: limit of 512 MiB of live memory
%a = memref.alloc() : memref<1000000000000xi64>
// -----
// unsupported: elements in one value
%a = tensor.empty() : tensor<1000000x1000000xi64>
// -----
// expect: 9 3 5
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
%nine = arith.constant 9 : i32
%r = tensor.extract_slice %t[1] [2] [1] : tensor<3xi32> to tensor<2xi32>
%p = tensor.pad %r low[%c1] high[2] {
^bb0(%i: index):
  tensor.yield %nine : i32
} : tensor<2xi32> to tensor<?xi32>
%0 = tensor.extract %p[%c0] : tensor<?xi32>
%1 = tensor.extract %p[%c2] : tensor<?xi32>
%2 = tensor.dim %p, %c0 : tensor<?xi32>
vector.print %0 : i32
vector.print %1 : i32
vector.print %2 : index
// -----
// oracle: 2
%c1 = arith.constant 1 : index
%m = arith.constant dense<[1, 2]> : memref<2xi32>
%0 = memref.load %m[%c1] : memref<2xi32>
vector.print %0 : i32
// -----
// The runner's library prints the elements of a view in order, whatever its layout.
// expect: 3 1 4 2 1.5 -2.0
func.func private @printMemrefI32(memref<*xi32>)
func.func private @printMemref1dF32(memref<?xf32>) attributes {llvm.emit_c_interface}
memref.global "private" @ints : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @floats : memref<2xf32> = dense<[1.5, -2.0]>
func.func @main() {
  %ints = memref.get_global @ints : memref<4xi32>
  %view = memref.reinterpret_cast %ints to offset: [0], sizes: [2, 2], strides: [1, 2] : memref<4xi32> to memref<2x2xi32, strided<[1, 2]>>
  %back = memref.subview %view[0, 1] [2, 2] [1, -1] : memref<2x2xi32, strided<[1, 2]>> to memref<2x2xi32, strided<[1, -2], offset: 2>>
  %any = memref.cast %back : memref<2x2xi32, strided<[1, -2], offset: 2>> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  %floats = memref.get_global @floats : memref<2xf32>
  %some = memref.cast %floats : memref<2xf32> to memref<?xf32>
  call @printMemref1dF32(%some) : (memref<?xf32>) -> ()
  return
}
// -----
// undefined: the poison reaches the output
func.func private @printMemrefF64(memref<*xf64>)
func.func @main() {
  %fresh = memref.alloc() : memref<2xf64>
  %any = memref.cast %fresh : memref<2xf64> to memref<*xf64>
  call @printMemrefF64(%any) : (memref<*xf64>) -> ()
  return
}
// -----
// A function with no body may fill its buffers and return anything. Lowering must not change what it is given.
// expect: 1 2 1 2.5 3
func.func private @fill(memref<?xi32>, index) -> (i16, f32, memref<2xi8>)
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %buffer = memref.alloc(%c2) : memref<?xi32>
  %a, %b, %c = call @fill(%buffer, %c2) : (memref<?xi32>, index) -> (i16, f32, memref<2xi8>)
  %first = memref.load %buffer[%c0] : memref<?xi32>
  %second = memref.load %buffer[%c1] : memref<?xi32>
  %third = memref.load %c[%c0] : memref<2xi8>
  vector.print %first : i32
  vector.print %second : i32
  vector.print %a : i16
  vector.print %b : f32
  vector.print %third : i8
  return
}
// -----
// verdict: unsupported: with a stand-in for @position
func.func private @position() -> index
func.func @main() {
  %buffer = memref.alloc() : memref<1xi32>
  %at = call @position() : () -> index
  %x = memref.load %buffer[%at] : memref<1xi32>
  return
}
// -----
// An address is open, but not the alignment that it was allocated with.
// expect: 0
func.func @main() {
  %buffer = memref.alloc() {alignment = 64} : memref<3xi8>
  %address = memref.extract_aligned_pointer_as_index %buffer : memref<3xi8> -> index
  %alignment = arith.constant 64 : index
  %rest = arith.remui %address, %alignment : index
  vector.print %rest : index
  return
}
// -----
// The stride that is left open has to clear the static ones, which are not those of a row-major layout.
// oracle: 2 3
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%tensor = arith.constant dense<[[[1], [2]], [[3], [4]]]> : tensor<2x2x1xi32>
%m = bufferization.to_buffer %tensor read_only : tensor<2x2x1xi32> to memref<2x2x1xi32, strided<[?, 2, 1], offset: ?>>
%second = memref.load %m[%c0, %c1, %c0] : memref<2x2x1xi32, strided<[?, 2, 1], offset: ?>>
%third = memref.load %m[%c1, %c0, %c0] : memref<2x2x1xi32, strided<[?, 2, 1], offset: ?>>
vector.print %second : i32
vector.print %third : i32

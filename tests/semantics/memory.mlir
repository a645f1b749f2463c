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
// expect: ?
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
// unsupported: limit of 32 MiB of live memory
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

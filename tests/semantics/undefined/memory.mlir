func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %minus = arith.constant -1 : index
  %poison = ub.poison : index
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %m = memref.alloc() : memref<2xi32>
  %dynamic = memref.cast %m : memref<2xi32> to memref<?xi32>
  %freed = memref.alloc() : memref<2xi32>
  memref.dealloc %freed : memref<2xi32>
  %v = arith.constant dense<[0, 1]> : vector<2xi32>
  %all = arith.constant dense<true> : vector<2xi1>
$body
  return
}
// -----
// each: memref affine
// undefined: index [2] in shape [2]
%r = $1.load %m[%c2] : memref<2xi32>
// -----
// each: memref affine
// undefined: index [2] in shape [2]
$1.store %one, %m[%c2] : memref<2xi32>
// -----
// undefined: index [2] in shape [2]
%r = memref.atomic_rmw addi %one, %m[%c2] : (i32, memref<2xi32>) -> i32
// -----
// undefined: index [2] in shape [2]
%r = memref.generic_atomic_rmw %m[%c2] : memref<2xi32> {
^bb0(%old: i32):
  memref.atomic_yield %old : i32
}
// -----
// undefined: copies the shape [2] to the shape [3]
%other = memref.alloc(%c3) : memref<?xi32>
memref.copy %dynamic, %other : memref<?xi32> to memref<?xi32>
// -----
// each: memref.alloc memref.alloca gpu.alloc
// undefined: has a negative size
%r = $1(%minus) : memref<?xi32>
// -----
// undefined: reaches before the start of its buffer
memref.global @g : memref<2xi32, strided<[-1]>> = uninitialized
func.func @main() {
  %g = memref.get_global @g : memref<2xi32, strided<[-1]>>
  return
}
// -----
// undefined: reaches before the start of its buffer
%r = arith.constant dense<1> : memref<2xi32, strided<[-1]>>
// -----
// undefined: no longer allocated
%r = memref.realloc %freed : memref<2xi32> to memref<4xi32>
// -----
// each: memref.dealloc gpu.dealloc
// undefined: frees memory that is no longer allocated
$1 %freed : memref<2xi32>
// -----
// undefined: frees memory that is no longer allocated
bufferization.dealloc (%freed : memref<2xi32>) if (%true)
// -----
// undefined: no longer allocated
%r = bufferization.clone %freed : memref<2xi32> to memref<2xi32>
// -----
// undefined: no longer allocated
%r = bufferization.to_tensor %freed : memref<2xi32> to tensor<2xi32>
// -----
// undefined: no longer allocated
gpu.memcpy %m, %freed : memref<2xi32>, memref<2xi32>
// -----
// undefined: no longer allocated
gpu.memset %freed, %one : memref<2xi32>, i32
// -----
// undefined: to a value of shape [2]
%r = memref.cast %dynamic : memref<?xi32> to memref<3xi32>
// -----
// undefined: is out of bounds: the slice
%r = memref.subview %dynamic[1][2][1] : memref<?xi32> to memref<2xi32, strided<[1], offset: 1>>
// -----
// undefined: has a negative size
%r = memref.reinterpret_cast %m to offset: [0], sizes: [%minus], strides: [1] : memref<2xi32> to memref<?xi32>
// -----
// undefined: 4 bytes at offset 1 of 4
%bytes = memref.alloc() : memref<4xi8>
%r = memref.view %bytes[%c1][] : memref<4xi8> to memref<i32>
// -----
// undefined: reshapes [2] to [3]
%shape = memref.alloca() : memref<1xindex>
memref.store %c3, %shape[%c0] : memref<1xindex>
%r = memref.reshape %m(%shape) : (memref<2xi32>, memref<1xindex>) -> memref<?xi32>
// -----
// undefined: expands the shape [2] to [2, 2]
%r = memref.expand_shape %dynamic [[0, 1]] output_shape [%c2, 2] : memref<?xi32> into memref<?x2xi32>
// -----
// undefined: dimensions that are not contiguous
%padded = memref.alloc()[%c3] : memref<2x2xi32, strided<[?, 1]>>
%r = memref.collapse_shape %padded [[0, 1]] : memref<2x2xi32, strided<[?, 1]>> into memref<4xi32, strided<[1]>>
// -----
// undefined: asks for dimension 1 at rank 1
%r = memref.dim %dynamic, %c1 : memref<?xi32>
// -----
// undefined: reaches the memref of `memref.distinct_objects`
%none = ub.poison : memref<2xi32>
%r:2 = memref.distinct_objects %m, %none : memref<2xi32>, memref<2xi32>
// -----
// undefined: to a view with strides [1] and offset 0
%r = builtin.unrealized_conversion_cast %m : memref<2xi32> to memref<2xi32, strided<[2]>>
%x = memref.load %r[%c0] : memref<2xi32, strided<[2]>>
// -----
// undefined: a descriptor that is not aligned
%rank = llvm.mlir.constant(0 : i64) : i64
%odd = llvm.mlir.constant(4 : i64) : i64
%address = llvm.inttoptr %odd : i64 to !llvm.ptr
%0 = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
%1 = llvm.insertvalue %rank, %0[0] : !llvm.struct<(i64, ptr)>
%2 = llvm.insertvalue %address, %1[1] : !llvm.struct<(i64, ptr)>
%r = builtin.unrealized_conversion_cast %2 : !llvm.struct<(i64, ptr)> to memref<*xi32>
memref.dealloc %r : memref<*xi32>
// -----
// each: vector.load affine.vector_load
// undefined: no longer allocated
%r = $1 %freed[%c0] : memref<2xi32>, vector<2xi32>
// -----
// each: vector.store affine.vector_store
// undefined: no longer allocated
$1 %v, %freed[%c0] : memref<2xi32>, vector<2xi32>
// -----
// each: maskedload expandload
// undefined: index [2] in shape [2]
%r = vector.$1 %m[%c1], %all, %v : memref<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
// -----
// each: maskedstore compressstore
// undefined: index [2] in shape [2]
vector.$1 %m[%c1], %all, %v : memref<2xi32>, vector<2xi1>, vector<2xi32>
// -----
// undefined: index [2] in shape [2]
%r = vector.gather %m[%c1][%v], %all, %v : memref<2xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
// -----
// undefined: writes twice to [0]
%same = arith.constant dense<0> : vector<2xi32>
vector.scatter %m[%c0][%same], %all, %v : memref<2xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32>
// -----
// undefined: index [2] in shape [2]
%r = vector.transfer_read %m[%c1], %zero {in_bounds = [true]} : memref<2xi32>, vector<2xi32>
// -----
// undefined: index [2] in shape [2]
vector.transfer_write %v, %m[%c1] {in_bounds = [true]} : vector<2xi32>, memref<2xi32>

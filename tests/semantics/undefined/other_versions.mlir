// unverified: these ops are in older or in newer versions of MLIR than 22.
"func.func"() <{function_type = () -> (), sym_name = "main"}> ({
  %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
  %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
  %one = "tensor.empty"(%c1) : (index) -> tensor<?xi32>
  %two = "tensor.empty"(%c2) : (index) -> tensor<?xi32>
  %tiles = "tensor.empty"(%c2) : (index) -> tensor<?x2xi32>
$body
  "func.return"() : () -> ()
}) : () -> ()
// -----
// undefined: do not relate
%r = "tensor.pack"(%two, %tiles) <{inner_dims_pos = array<i64: 0>, static_inner_tiles = array<i64: 2>, operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<?xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
// -----
// undefined: do not relate
%r = "tensor.unpack"(%tiles, %two) <{inner_dims_pos = array<i64: 0>, static_inner_tiles = array<i64: 2>}> : (tensor<?x2xi32>, tensor<?xi32>) -> tensor<?xi32>
// -----
// undefined: reaches before the start of its buffer
%r = "bufferization.to_memref"(%two) : (tensor<?xi32>) -> memref<?xi32, strided<[-1]>>
// -----
// each: elemwise_unary elemwise_binary matmul_transpose_a matmul_transpose_b batch_matmul_transpose_a
// each: batch_matmul_transpose_b
// undefined: the sizes 1 and 2 along loop 0
// The rule goes by the maps and the region, whatever the name.
%r = "linalg.$1"(%one, %two) ({
^bb0(%in: i32, %out: i32):
  "linalg.yield"(%in) : (i32) -> ()
}) {linalg.memoized_indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]} : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
// -----
// each: fmaximum fminimum
// undefined: reaches the length
%start = "llvm.mlir.zero"() : () -> f32
%lanes = "llvm.mlir.zero"() : () -> vector<2xf32>
%mask = "llvm.mlir.zero"() : () -> vector<2xi1>
%length = "llvm.mlir.poison"() : () -> i32
%r = "llvm.intr.vp.reduce.$1"(%start, %lanes, %mask, %length) : (f32, vector<2xf32>, vector<2xi1>, i32) -> f32
// -----
// undefined: index [2] in shape [2]
%m = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf16>
%r = "amdgpu.global_transpose_load"(%m, %c2) : (memref<2xf16>, index) -> vector<8xf16>
// -----
// undefined: prefetches outside its allocation
%m = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf16>
%large = "memref.reinterpret_cast"(%m) <{static_offsets = array<i64: 8>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>, operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (memref<2xf16>) -> memref<2xf16, strided<[1], offset: 8>>
"amdgpu.global_prefetch"(%large, %c1) : (memref<2xf16, strided<[1], offset: 8>>, index) -> ()

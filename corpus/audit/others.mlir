// Ops whose types and attributes depend on each other too closely for a search to find them.
%v0 = "seed.value"() : () -> vector<4x2xf16>
%v1 = "seed.value"() : () -> vector<2x2xf16>
%v2 = "seed.value"() : () -> vector<2x1xf32>
%v3 = "seed.value"() : () -> vector<1x1xf32>
%v4 = "seed.value"() : () -> vector<2x2xf32>
%v5 = "seed.value"() : () -> vector<2xi16>
%v6 = "seed.value"() : () -> memref<16xf32, 3>
%v7 = "seed.value"() : () -> index
%v8 = "seed.value"() : () -> memref<16xf32>
%v9 = "seed.value"() : () -> f32
%v10 = "seed.value"() : () -> vector<32xf32>
%v11 = "seed.value"() : () -> vector<4xf32>
%v12 = "seed.value"() : () -> vector<4x4xf32>
%v13 = "seed.value"() : () -> vector<4xi32>
%v14 = "seed.value"() : () -> vector<4xi1>
%r55 = "nvgpu.mma.sync"(%v0, %v1, %v1) <{mmaShape = [16, 8, 16]}> : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> (vector<2x2xf16>)
%r56 = "nvgpu.mma.sync"(%v2, %v3, %v4) <{mmaShape = [16, 8, 4], tf32Enabled}> : (vector<2x1xf32>, vector<1x1xf32>, vector<2x2xf32>) -> (vector<2x2xf32>)
%r57 = "nvgpu.mma.sp.sync"(%v0, %v0, %v1, %v5) <{mmaShape = [16, 8, 32]}> : (vector<4x2xf16>, vector<4x2xf16>, vector<2x2xf16>, vector<2xi16>) -> (vector<2x2xf16>)
%r58 = "nvgpu.device_async_copy"(%v6, %v7, %v8, %v7) <{dstElements = 4 : index, operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>}> : (memref<16xf32, 3>, index, memref<16xf32>, index) -> (!nvgpu.device.async.token)
%r59 = "amdgpu.mfma"(%v9, %v9, %v10) <{m = 32 : i32, n = 32 : i32, k = 1 : i32, blocks = 2 : i32}> : (f32, f32, vector<32xf32>) -> (vector<32xf32>)
%r60 = "vector.contract"(%v11, %v11, %v9) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = [#vector.iterator_type<reduction>]}> : (vector<4xf32>, vector<4xf32>, f32) -> (f32)
%r61 = "vector.outerproduct"(%v11, %v11, %v12) <{}> : (vector<4xf32>, vector<4xf32>, vector<4x4xf32>) -> (vector<4x4xf32>)
%r62 = "vector.gather"(%v8, %v7, %v13, %v14, %v11) <{}> : (memref<16xf32>, index, vector<4xi32>, vector<4xi1>, vector<4xf32>) -> (vector<4xf32>)
"vector.scatter"(%v8, %v7, %v13, %v14, %v11) <{}> : (memref<16xf32>, index, vector<4xi32>, vector<4xi1>, vector<4xf32>) -> ()
%r64 = "vector.maskedload"(%v8, %v7, %v14, %v11) <{}> : (memref<16xf32>, index, vector<4xi1>, vector<4xf32>) -> (vector<4xf32>)
"vector.maskedstore"(%v8, %v7, %v14, %v11) <{}> : (memref<16xf32>, index, vector<4xi1>, vector<4xf32>) -> ()
%r66 = "vector.expandload"(%v8, %v7, %v14, %v11) <{}> : (memref<16xf32>, index, vector<4xi1>, vector<4xf32>) -> (vector<4xf32>)
"vector.compressstore"(%v8, %v7, %v14, %v11) <{}> : (memref<16xf32>, index, vector<4xi1>, vector<4xf32>) -> ()

// Two workgroups of 33 threads each, so that the second subgroup has one lane.
!shared = memref<64xi32, #gpu.address_space<workgroup>>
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
  %threads = arith.constant 33 : index
  %m = memref.alloc() : memref<2xi32>
  gpu.launch blocks(%b, %by, %bz) in (%nb = %c2, %nby = %c1, %nbz = %c1)
      threads(%t, %ty, %tz) in (%nt = %threads, %nty = %c1, %ntz = %c1) workgroup(%shared : !shared) {
    %id = arith.index_cast %t : index to i32
    %is_first = arith.cmpi eq, %t, %c0 : index
    %ones = arith.constant -1 : i32
    %neither = ub.poison : i32
    %float = arith.constant 1.0 : f32
$body
    gpu.terminator
  }
  return
}
// -----
// each: thread_id block_id block_dim grid_dim global_id
// undefined: against its upper bound of 1
%r = gpu.$1 x upper_bound 1
// -----
// each: subgroup_id num_subgroups subgroup_size
// undefined: against its upper bound of 1
%r = gpu.$1 upper_bound 1 : index
// -----
// undefined: against its upper bound of 1
%r = gpu.lane_id upper_bound 1
// -----
// undefined: no barrier between them
memref.store %id, %shared[%c0] : !shared
// -----
// each: gpu.barrier nvvm.barrier0 nvvm.barrier rocdl.barrier rocdl.s.barrier amdgpu.lds_barrier
// undefined: is reached by only some threads
scf.if %is_first {
  $1
}
// -----
// undefined: is reached by only some threads
scf.if %is_first {
  "rocdl.s.barrier.wait"() <{id = -1 : i16}> : () -> ()
}
// -----
// undefined: is reached by only some threads
scf.if %is_first {
  spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
}
// -----
// undefined: is reached by only some threads
scf.if %is_first {
  %r = gpu.all_reduce add %id uniform {} : (i32) -> i32
}
// -----
// each: IAdd/%id/i32 SMin/%id/i32 SMax/%id/i32 UMin/%id/i32 UMax/%id/i32 FAdd/%float/f32
// undefined: is reached by only some threads
scf.if %is_first {
  %r = spirv.Group$1 <Workgroup> <Reduce> $2 : $3
}
// -----
// each: IAdd/%id/i32 IMul/%id/i32 SMin/%id/i32 SMax/%id/i32 UMin/%id/i32 UMax/%id/i32 BitwiseAnd/%id/i32
// each: BitwiseOr/%id/i32 BitwiseXor/%id/i32 FAdd/%float/f32 FMul/%float/f32 FMin/%float/f32 FMax/%float/f32
// undefined: is reached by only some threads
scf.if %is_first {
  %r = spirv.GroupNonUniform$1 <Workgroup> <Reduce> $2 : $3 -> $3
}
// -----
// each: Shuffle ShuffleXor ShuffleDown ShuffleUp
// undefined: reaches the lane of `spirv.GroupNonUniform$1`
%r = spirv.GroupNonUniform$1 <Subgroup> %id, %neither : i32, i32
// -----
// undefined: reads lane 1, which does not take part
%r = spirv.GroupNonUniformShuffle <Subgroup> %id, %one : i32, i32
%quotient = arith.divui %one, %r : i32
// -----
// undefined: is not reached by all the lanes
scf.if %is_first {
  %r = gpu.subgroup_reduce add %id uniform : (i32) -> i32
}
// -----
// undefined: has the width 0, in a subgroup of 32
%r, %valid = gpu.shuffle xor %id, %one, %zero : i32
// -----
// undefined: has the width 2, and only 1 lanes are active
%two = arith.constant 2 : i32
%r, %valid = gpu.shuffle xor %id, %one, %two : i32
// -----
// undefined: not the same on all lanes
%two = arith.constant 2 : i32
%width = arith.select %is_first, %one, %two : i32
%r, %valid = gpu.shuffle xor %id, %zero, %width : i32
// -----
// undefined: reads lane 1 of 1
%r, %valid = gpu.shuffle down %id, %one, %one : i32
%quotient = arith.divui %one, %r : i32
// -----
// undefined: runs on lane 1, which is not in its mask 0x1
%r = nvvm.shfl.sync idx %one, %id, %zero, %zero : i32 -> i32
// -----
// undefined: runs on lane 1, which is not in its mask 0x1
%r = nvvm.redux.sync add %id, %one : i32 -> i32
// -----
// undefined: reads lane 1, which is not in its mask
%last = arith.constant 31 : i32
scf.if %is_first {
  %r = nvvm.shfl.sync idx %one, %id, %one, %last : i32 -> i32
  %quotient = arith.divui %one, %r : i32
}
// -----
// undefined: needs a whole warp, and has 1 lanes
%r = nvvm.mma.sync A[%one] B[%one] C[%one, %one] {
  layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = 8, n = 8, k = 16>,
  multiplicandAPtxType = #nvvm.mma_type<s8>, multiplicandBPtxType = #nvvm.mma_type<s8>,
  intOverflowBehavior = #nvvm.mma_int_overflow<wrapped>} : (i32, i32, i32) -> !llvm.struct<(i32, i32)>
// -----
// undefined: needs a whole warp, and has 1 lanes
%a = arith.constant dense<1.0> : vector<4x2xf16>
%c = arith.constant dense<1.0> : vector<2x2xf16>
%r = nvgpu.mma.sync(%a, %c, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
// -----
// undefined: claims to stay from 1 to below 2
%r = nvvm.read.ptx.sreg.tid.x range <i32, 1, 2> : i32
%quotient = arith.divui %one, %r : i32
// -----
// each: lo hi
// undefined: reaches a `noundef` result
%r = "rocdl.mbcnt.$1"(%neither, %zero) <{res_attrs = [{llvm.noundef}]}> : (i32, i32) -> i32
// -----
// undefined: reaches the lane of `rocdl.ds_bpermute`
%r = rocdl.ds_bpermute %neither, %id : (i32, i32) -> i32
// -----
// undefined: reaches an index of `amdgpu.raw_buffer_load`
%r = amdgpu.raw_buffer_load %m[%neither] : memref<2xi32>, i32 -> i32
// -----
// undefined: no barrier between them
amdgpu.raw_buffer_store %id -> %m[%zero] : i32 -> memref<2xi32>, i32
// -----
// undefined: index [-1] in shape [8]
%halves = memref.alloca() : memref<8xf16, 3>
%r = amdgpu.transpose_load %halves[%minus] : memref<8xf16, 3> -> vector<4xf16>
// -----
// undefined: reaches the stride of `rocdl.make.buffer.rsrc`
%null = llvm.mlir.zero : !llvm.ptr
%stride = llvm.mlir.poison : i16
%length = llvm.mlir.constant(8 : i64) : i64
%r = rocdl.make.buffer.rsrc %null, %stride, %length, %zero : !llvm.ptr to !llvm.ptr<8>
// -----
// undefined: reads at 0x0
%null = llvm.mlir.zero : !llvm.ptr
%stride = llvm.mlir.zero : i16
%length = llvm.mlir.constant(8 : i64) : i64
%buffer = rocdl.make.buffer.rsrc %null, %stride, %length, %zero : !llvm.ptr to !llvm.ptr<8>
%r = rocdl.raw.ptr.buffer.load %buffer, %zero, %zero, %zero : i32
// -----
// undefined: writes at 0x0
%null = llvm.mlir.zero : !llvm.ptr
%stride = llvm.mlir.zero : i16
%length = llvm.mlir.constant(8 : i64) : i64
%buffer = rocdl.make.buffer.rsrc %null, %stride, %length, %zero : !llvm.ptr to !llvm.ptr<8>
rocdl.raw.ptr.buffer.store %id, %buffer, %zero, %zero, %zero : i32
// -----
// each: global.load.tr.b64/1/2xi32 global.load.tr.b128/1/8xf16 ds.load.tr8.b64/3/2xi32 ds.load.tr16.b128/3/8xf16
// each: ds.read.tr8.b64/3/2xi32 ds.read.tr16.b64/3/4xf16
// undefined: reads at 0x0
%null = llvm.mlir.zero : !llvm.ptr<$2>
%r = "rocdl.$1"(%null) : (!llvm.ptr<$2>) -> vector<$3>
// -----
// undefined: reaches the address of `rocdl.global.prefetch`
%address = llvm.mlir.poison : !llvm.ptr<1>
"rocdl.global.prefetch"(%address) <{scope = 0 : i32}> : (!llvm.ptr<1>) -> ()
// -----
// undefined: has the size -1
func.func @main() {
  %c1 = arith.constant 1 : index
  %minus = arith.constant -1 : index
  gpu.launch blocks(%b, %by, %bz) in (%nb = %minus, %nby = %c1, %nbz = %c1)
      threads(%t, %ty, %tz) in (%nt = %c1, %nty = %c1, %ntz = %c1) {
    gpu.terminator
  }
  return
}
// -----
// undefined: against its `known_block_size`
module attributes {gpu.container_module} {
  gpu.module @k {
    gpu.func @k() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}
// -----
// undefined: `func.func` on line 4 is launched with the sizes [2, 1, 1]
module attributes {gpu.container_module} {
  gpu.module @k {
    func.func @callee() attributes {gpu.known_block_size = array<i32: 1, 1, 1>} {
      return
    }
    gpu.func @k() kernel {
      func.call @callee() : () -> ()
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}
// -----
// each: nvvm.maxntid/array<i32:1> nvvm.reqntid/array<i32:1> rocdl.flat_work_group_size/"4,8"
// each: rocdl.max_flat_work_group_size/1
// undefined: its `$1`
module attributes {gpu.container_module} {
  gpu.module @k {
    llvm.func @k() attributes {gpu.kernel, $1 = $2} {
      llvm.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}
// -----
// undefined: against its `spirv.entry_point_abi`
module attributes {gpu.container_module} {
  gpu.module @k {
    spirv.module @__spv__k Logical GLSL450 {
      spirv.func @k() "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
        spirv.Return
      }
    }
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}
// -----
// undefined: against the kernel's `LocalSize`
module attributes {gpu.container_module} {
  gpu.module @k {
    spirv.module @__spv__k Logical GLSL450 {
      spirv.func @k() "None" {
        spirv.Return
      }
      spirv.EntryPoint "GLCompute" @k
      spirv.ExecutionMode @k "LocalSize", 1, 1, 1
    }
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
}
// -----
// undefined: needs a whole warp, and has 1 lanes
%a = gpu.subgroup_mma_constant_matrix %float : !gpu.mma_matrix<16x8xf32, "AOp">
%bb = gpu.subgroup_mma_constant_matrix %float : !gpu.mma_matrix<8x16xf32, "BOp">
%c = gpu.subgroup_mma_constant_matrix %float : !gpu.mma_matrix<16x16xf32, "COp">
%r = gpu.subgroup_mma_compute %a, %bb, %c : !gpu.mma_matrix<16x8xf32, "AOp">, !gpu.mma_matrix<8x16xf32, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
// -----
// undefined: is given different matrices
%floats = memref.alloca() : memref<16x16xf32>
%r = gpu.subgroup_mma_load_matrix %floats[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf32> -> !gpu.mma_matrix<16x16xf32, "COp">
// -----
// undefined: needs an address aligned to 32 bytes, and has one aligned to 4
%c = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<16x16xi32, "COp">
gpu.subgroup_mma_store_matrix %c, %m[%c1] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xi32, "COp">, memref<2xi32>
// -----
// undefined: reaches the stride of `nvvm.wmma.load`
%null = llvm.mlir.zero : !llvm.ptr
%r = nvvm.wmma.load %null, %neither {eltype = #nvvm.mma_type<f16>, frag = #nvvm.mma_frag<c>, k = 16 : i32, layout = #nvvm.mma_layout<row>, m = 16 : i32, n = 16 : i32} : (!llvm.ptr) -> !llvm.struct<(vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>)>
// -----
// undefined: reaches the stride of `nvvm.wmma.store`
%null = llvm.mlir.zero : !llvm.ptr
%h = arith.constant dense<1.0> : vector<2xf16>
nvvm.wmma.store %null, %neither, %h, %h, %h, %h {eltype = #nvvm.mma_type<f16>, k = 16 : i32, layout = #nvvm.mma_layout<row>, m = 16 : i32, n = 16 : i32} : !llvm.ptr, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>
// -----
// undefined: needs a whole warp, and has 1 lanes
%r = nvvm.wmma.mma %one, %one, %one, %one, %one, %one, %one, %one, %one, %one, %one, %one {eltypeA = #nvvm.mma_type<s8>, eltypeB = #nvvm.mma_type<s32>, k = 16 : i32, layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<row>, m = 16 : i32, n = 16 : i32} : (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32) -> !llvm.struct<(i32, i32, i32, i32, i32, i32, i32, i32)>
// -----
// undefined: needs an address aligned to 16 bytes, and has one aligned to 4
%r = nvgpu.ldmatrix %shared[%c1] {numTiles = 1 : i32, transpose = false} : !shared -> vector<1x1xi32>
// -----
// undefined: reaches the address of `nvvm.ldmatrix`
%nowhere = llvm.mlir.poison : !llvm.ptr<3>
%r = nvvm.ldmatrix %nowhere {num = 1 : i32, layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>} : (!llvm.ptr<3>) -> i32
// -----
// undefined: is to read 8 bytes for a copy of 4
%r = nvgpu.device_async_copy %m[%c0], %shared[%t], 1, %c2 : memref<2xi32> to !shared
// -----
// undefined: has not been waited for
%copy = nvgpu.device_async_copy %m[%c0], %shared[%t], 1, %c0 : memref<2xi32> to !shared
%group = nvgpu.device_async_create_group %copy
nvgpu.device_async_wait %group {numGroups = 1 : i32}
%r = memref.load %shared[%t] : !shared
%quotient = arith.divui %one, %r : i32
// -----
// undefined: reaches the token of `nvgpu.device_async_wait`
%token = ub.poison : !nvgpu.device.async.token
nvgpu.device_async_wait %token
// -----
// undefined: `nvvm.cp.async.wait.group`
%own = memref.alloc() : memref<1xi32>
%copy = nvgpu.device_async_copy %own[%c0], %shared[%t], 1 : memref<1xi32> to !shared
nvvm.cp.async.commit.group
memref.dealloc %own : memref<1xi32>
nvvm.cp.async.wait.group 0
// -----
// undefined: reaches the number of bytes of `nvvm.cp.async.shared.global`
%to = llvm.mlir.zero : !llvm.ptr<3>
%from = llvm.mlir.zero : !llvm.ptr<1>
nvvm.cp.async.shared.global %to, %from, 4, cache = ca, %neither : !llvm.ptr<3>, !llvm.ptr<1>, i32
// -----
// undefined: index [2] in shape [2]
%global = memref.memory_space_cast %m : memref<2xi32> to memref<2xi32, #gpu.address_space<global>>
amdgpu.gather_to_lds %global[%t], %shared[%c0] : i32, memref<2xi32, #gpu.address_space<global>>, !shared
// -----
// undefined: reaches the address of `rocdl.load.to.lds`
%to = llvm.mlir.zero : !llvm.ptr<3>
%from = llvm.mlir.poison : !llvm.ptr<1>
rocdl.load.to.lds %from, %to, 4, 0, 0 : !llvm.ptr<1>
// -----
// lanes: 64
// undefined: needs a whole warp, and has 33 lanes
%c = arith.constant dense<1.0> : vector<4xf32>
%r = amdgpu.mfma 16x16x4 %float * %float + %c blgp = none : f32, f32, vector<4xf32>
// -----
// lanes: 64
// undefined: needs a whole warp, and has 33 lanes
%a = arith.constant dense<1.0> : vector<4xf16>
%dense = arith.constant dense<1.0> : vector<8xf16>
%c = arith.constant dense<1.0> : vector<4xf32>
%kept = arith.constant dense<0x44> : vector<4xi8>
%r = amdgpu.sparse_mfma 16x16x32 %a * %dense + %c sparse(%kept : vector<4xi8>) : vector<4xf16>, vector<8xf16>, vector<4xf32>
// -----
// undefined: needs a whole warp
%a = arith.constant dense<1.0> : vector<8xf16>
%r = amdgpu.wmma 16x16x16 %a * %a + %a : vector<8xf16>, vector<8xf16>, vector<8xf16>
// -----
// undefined: needs a whole warp
%a = arith.constant dense<1.0> : vector<2x2xf16>
%kept = arith.constant dense<0x4444> : vector<2xi16>
%r = nvgpu.mma.sp.sync(%a, %a, %a) metadata(%kept) {mmaShape = [16, 8, 16]}
  : (vector<2x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
// -----
// each: smax/%id/i32 umin/%id/i32 fadd/%float/f32 fmax/%float/f32
// undefined: reaches an index of `amdgpu.raw_buffer_atomic_$1`
%own = memref.alloc() : memref<2x$3>
amdgpu.raw_buffer_atomic_$1 $2 -> %own[%neither] : $3 -> memref<2x$3>, i32
// -----
// undefined: reaches the comparison of `amdgpu.raw_buffer_atomic_cmpswap`
%r = amdgpu.raw_buffer_atomic_cmpswap %id, %one -> %m[%zero] : i32 -> memref<2xi32>, i32
// -----
// each: smax/%id/i32 umin/%id/i32 fadd/%float/f32 fmax/%float/f32
// undefined: reaches the offset of `rocdl.raw.ptr.buffer.atomic.$1`
%null = llvm.mlir.zero : !llvm.ptr
%stride = arith.constant 0 : i16
%length = arith.constant 8 : i64
%buffer = rocdl.make.buffer.rsrc %null, %stride, %length, %zero : !llvm.ptr to !llvm.ptr<8>
rocdl.raw.ptr.buffer.atomic.$1 $2, %buffer, %neither, %zero, %zero : $3
// -----
// undefined: reaches the offset of `rocdl.raw.ptr.buffer.atomic.cmpswap`
%null = llvm.mlir.zero : !llvm.ptr
%stride = arith.constant 0 : i16
%length = arith.constant 8 : i64
%buffer = rocdl.make.buffer.rsrc %null, %stride, %length, %zero : !llvm.ptr to !llvm.ptr<8>
%r = rocdl.raw.ptr.buffer.atomic.cmpswap %id, %one, %buffer, %neither, %zero, %zero : i32
// -----
// undefined: reaches the length of `amdgpu.fat_raw_buffer_cast`
%length = ub.poison : i64
%r = amdgpu.fat_raw_buffer_cast %m validBytes(%length) : memref<2xi32> to memref<2xi32, #amdgpu.address_space<fat_raw_buffer>>
// -----
// undefined: reaches the pattern of `rocdl.ds_swizzle`
%r = rocdl.ds_swizzle %id, %neither : (i32, i32) -> i32
// -----
// undefined: reaches the lanes of `rocdl.permlanex16`
%r = rocdl.permlanex16 %id, %id, %neither, %neither, true, false : i32, i32
// -----
// undefined: reaches the lane of `rocdl.readlane`
%r = rocdl.readlane %id, %neither : (i32, i32) -> i32
// -----
// undefined: reaches the lane of `gpu.subgroup_broadcast`
%r = gpu.subgroup_broadcast %id, specific_lane %neither : i32
// -----
// undefined: reaches the token of `gpu.wait`
func.func @main() {
  %token = ub.poison : !gpu.async.token
  gpu.wait [%token]
  return
}
// -----
// undefined: uses a stream or an event that has been destroyed
llvm.func @mgpuStreamCreate() -> !llvm.ptr
llvm.func @mgpuStreamDestroy(!llvm.ptr)
llvm.func @mgpuStreamSynchronize(!llvm.ptr)
llvm.func @main() {
  %stream = llvm.call @mgpuStreamCreate() : () -> !llvm.ptr
  llvm.call @mgpuStreamDestroy(%stream) : (!llvm.ptr) -> ()
  llvm.call @mgpuStreamSynchronize(%stream) : (!llvm.ptr) -> ()
  llvm.return
}

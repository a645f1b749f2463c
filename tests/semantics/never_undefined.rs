//! The ops at which a run cannot stop as undefined. Some of them give poison, which is undefined only where it is used.

/// A prefix, and the rest of each name.
const NEVER_UNDEFINED: &[(&str, &str)] = &[
    // They declare something, and do nothing where they stand.
    ("gpu.", "module"),
    ("llvm.mlir.", "global"),
    ("spirv.", "module ARM.Graph EntryPoint ExecutionMode GlobalVariable"),
    // A descriptor that belies its type gives poison.
    ("builtin.", "unrealized_conversion_cast"),
    // They hand their operands to the op around them, or jump whatever those are.
    (
        "",
        "affine.yield cf.br func.return gpu.return gpu.terminator gpu.yield linalg.yield llvm.br llvm.return
         memref.alloca_scope.return memref.atomic_yield tensor.yield tosa.yield vector.yield",
    ),
    ("scf.", "yield reduce reduce.return forall.in_parallel"),
    ("spirv.", "ARM.GraphOutputs Branch Return ReturnValue mlir.merge"),
    // They run a region, and what is undefined in it stops at an op of its own.
    ("", "memref.alloca_scope scf.execute_region scf.while spirv.mlir.loop spirv.mlir.selection vector.mask"),
    // They are hints, or have no effect in the oracle.
    (
        "",
        "affine.prefetch bufferization.dealloc_tensor gpu.host_register gpu.host_unregister llvm.fence
         llvm.intr.prefetch memref.prefetch plumb.probe rocdl.s.barrier.signal",
    ),
    // They take no operand.
    (
        "",
        "func.constant linalg.index memref.get_global ub.poison llvm.intr.stacksave llvm.intr.stepvector
         tosa.const tosa.const_shape vector.constant_mask vector.step",
    ),
    ("llvm.mlir.", "addressof constant poison undef zero"),
    ("spirv.", "Constant Undef mlir.addressof"),
    ("index.", "constant bool.constant sizeof"),
    // A false `range` gives poison.
    (
        "nvvm.read.ptx.sreg.",
        "tid.x tid.y tid.z ntid.x ntid.y ntid.z ctaid.x ctaid.y ctaid.z nctaid.x nctaid.y nctaid.z laneid warpsize",
    ),
    (
        "rocdl.",
        "workitem.id.x workitem.id.y workitem.id.z workgroup.id.x workgroup.id.y workgroup.id.z workgroup.dim.x
         workgroup.dim.y workgroup.dim.z grid.dim.x grid.dim.y grid.dim.z wave.id wavefrontsize",
    ),
    // They compute from one operand, so no two shapes can differ.
    ("arith.", "extsi extui trunci index_cast index_castui bitcast negf extf truncf sitofp uitofp fptosi fptoui"),
    (
        "math.",
        "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p
         log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc absi ctlz cttz ctpop sincos isnan isinf isnormal
         isfinite",
    ),
    // They compute on scalars or on vectors, whose shapes are static, and do not divide integers.
    ("index.", "add sub mul and or xor shl shrs shru mins minu maxs maxu cmp casts castu"),
    (
        "complex.",
        "constant create bitcast re im neg conj add sub eq neq mul div abs angle sign exp expm1 log log1p sqrt
         rsqrt sin cos tan tanh pow powi atan2",
    ),
    (
        "llvm.",
        "add sub mul and or xor shl ashr lshr icmp select sext zext trunc bitcast fadd fsub fmul fdiv frem fneg
         fcmp fpext fptrunc sitofp uitofp fptosi fptoui freeze getelementptr ptrtoint inttoptr addrspacecast",
    ),
    (
        "llvm.intr.",
        "smin umin smax umax sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow
         smul.with.overflow umul.with.overflow minimum maximum minnum maxnum acos asin atan atan2 ceil copysign
         cos cosh exp exp2 fabs floor fma fmuladd log log10 log2 pow round roundeven sin sinh sqrt tan tanh trunc
         abs ctlz cttz ctpop powi sincos is.fpclass matrix.multiply",
    ),
    ("llvm.intr.vector.reduce.", "add mul and or xor smax smin umax umin fadd fmul fmax fmin fmaximum fminimum"),
    (
        "spirv.",
        "IAdd ISub IMul SNegate GL.SAbs GL.SMin GL.UMin GL.SMax GL.UMax IAddCarry SMulExtended UMulExtended Not
         BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightArithmetic ShiftRightLogical LogicalNot
         LogicalAnd LogicalOr LogicalEqual LogicalNotEqual IEqual INotEqual SLessThan SLessThanEqual SGreaterThan
         SGreaterThanEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual Select SConvert UConvert
         Bitcast FAdd FSub FMul FDiv FRem FNegate FConvert GL.FMin GL.NMin GL.FMax GL.NMax IsNan IsInf FOrdEqual
         FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdLessThanEqual FUnordLessThanEqual
         FOrdGreaterThan FUnordGreaterThan FOrdGreaterThanEqual FUnordGreaterThanEqual ConvertSToF ConvertUToF
         ConvertFToS ConvertFToU AccessChain",
    ),
    ("vector.", "fma reduction multi_reduction contract outerproduct scan create_mask"),
    // They move the parts of values whose shapes are static. A position that is out of bounds gives poison.
    (
        "vector.",
        "extract insert from_elements to_elements broadcast splat bitcast transpose shuffle interleave
         deinterleave extract_strided_slice insert_strided_slice shape_cast",
    ),
    ("llvm.", "extractvalue insertvalue extractelement insertelement shufflevector intr.matrix.transpose"),
    ("spirv.", "CompositeConstruct CompositeExtract Variable"),
    ("tensor.", "from_elements"),
    // They ask about a shape or a view, or give the same view another type that is true by construction.
    ("", "tensor.rank vector.type_cast"),
    ("memref.", "rank extract_strided_metadata extract_aligned_pointer_as_index memory_space_cast transpose"),
    // They keep the books of tasks and coroutines, and take no token, value or group.
    ("async.", "yield runtime.create runtime.resume runtime.num_worker_threads"),
    ("async.coro.", "id begin save suspend free end"),
    ("llvm.intr.coro.", "id size align begin save suspend free end"),
    ("llvm.", "mlir.none intr.experimental.noalias.scope.decl"),
    // Once `vscale` is known, they move the parts of vectors whose shapes are static.
    ("vector.", "vscale scalable.extract scalable.insert"),
    ("llvm.intr.", "vscale vector.extract vector.insert vector.interleave2 vector.deinterleave2 get.active.lane.mask"),
    // They move values between lanes or convert them, whichever lanes are active.
    ("gpu.subgroup_mma_", "constant_matrix elementwise"),
    ("amdgpu.", "dpp swizzle_bitmode permlane_swap ext_packed_fp8 packed_trunc_2xfp8"),
    ("amdgpu.", "scaled_ext_packed packed_scaled_trunc"),
    ("rocdl.", "update.dpp permlane16.swap permlane32.swap readfirstlane"),
    ("rocdl.cvt.", "f32.fp8 f32.bf8 pk.f32.fp8 pk.f32.bf8 pk.fp8.f32 pk.bf8.f32"),
    // They only count what is under way.
    ("", "nvgpu.device_async_create_group nvvm.cp.async.commit.group amdgpu.memory_counter_wait rocdl.s.waitcnt"),
    // They declare or return, or read what nothing can write.
    ("ml_program.", "func return global global_load_const"),
    // They are defined for any shape, size or stored value.
    (
        "shape.",
        "const_shape const_size const_witness from_extent_tensor size_to_index rank num_elements add mul reduce yield
         shape_eq is_broadcastable assuming_yield",
    ),
    ("quant.", "scast"),
    ("sparse_tensor.", "concatenate storage_specifier.init storage_specifier.get storage_specifier.set"),
];

pub fn ops() -> Vec<String> {
    let names = |&(prefix, names): &(&'static str, &'static str)| {
        names.split_whitespace().map(move |name| format!("{prefix}{name}"))
    };
    NEVER_UNDEFINED.iter().flat_map(names).collect()
}

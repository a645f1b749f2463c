//! The kinds of undefined behaviour.

use super::plain_words;
use plumb_ir::Type;
use rustc_apfloat::Round;

reasons! {
    /// What an op did that leaves the program with no meaning.
    pub enum Undefined {
        // Arithmetic.
        DivisionByZero
            message: "divides by zero",
            signature: "divides by zero";
        DivisionOverflow { dividend: i128 }
            message: "overflows on {dividend} / -1",
            signature: "overflows on";
        NegativePowerOfZero
            message: "raises zero to a negative power",
            signature: "raises zero to a negative power";
        FalseRoundingMode { mode: Round }
            message: "asserts the rounding mode {mode:?}, which nothing has set",
            signature: "asserts the rounding mode which nothing";
        DivisorNotPositive { divisor: i64 }
            message: "divides by {divisor}, which is not positive",
            signature: "divides by which is not positive";
        AffineOverflow { lhs: i64, operator: char, rhs: i64 }
            message: "overflows on {lhs} {operator} {rhs}",
            signature: "overflows on";
        BasisNotPositive { basis: Vec<i64> }
            message: "has the basis {basis:?}, which is not positive",
            signature: "has the basis which is not";

        // Control flow.
        Unreachable
            message: "is reached",
            signature: "is reached";
        Abort
            message: "aborts",
            signature: "aborts";
        FailedAssertion { text: String }
            message: "fails: {text:?}",
            signature: plain_words(text);
        FalseAssumption
            message: "assumes what is false",
            signature: "assumes what is false";
        SharedStorage
            message: "assumes that two addresses in one allocation are in two",
            signature: "assumes that two addresses in one";
        CallingConventionsDiffer
            message: "has another calling convention than its callee",
            signature: "other calling convention";
        StepNotPositive { step: i128 }
            message: "has the step {step}, which is not positive",
            signature: "has the step which is not";
        InductionOverflow
            message: "overflows its induction variable after the last iteration",
            signature: "overflows its induction variable after the";

        // Memory.
        ReadWithoutProvenance { address: u64 }
            message: "reads at {address:#x}, which belongs to no allocation",
            signature: "reads at which belongs to no";
        WriteWithoutProvenance { address: u64 }
            message: "writes at {address:#x}, which belongs to no allocation",
            signature: "writes at which belongs to no";
        ReadAfterFree
            message: "reads memory that is no longer allocated",
            signature: "reads memory that is no longer";
        WriteAfterFree
            message: "writes memory that is no longer allocated",
            signature: "writes memory that is no longer";
        ReadOutOfBounds { length: u64, offset: i64, size: u64 }
            message: "reads {length} bytes at offset {offset} of an allocation of {size} bytes",
            signature: "reads bytes at offset of an";
        WriteOutOfBounds { length: u64, offset: i64, size: u64 }
            message: "writes {length} bytes at offset {offset} of an allocation of {size} bytes",
            signature: "writes bytes at offset of an";
        WriteToConstant
            message: "writes to a constant global or to a read-only buffer",
            signature: "writes to a constant global";
        DoubleFree
            message: "frees memory that is no longer allocated",
            signature: "frees memory that is no longer";
        InvalidFree
            message: "frees something that is not the start of a heap allocation",
            signature: "frees something that is not the";
        Misaligned { required: u64, actual: u64 }
            message: "needs an address aligned to {required} bytes, and has one aligned to {actual}",
            signature: "needs an address aligned to and";
        FalseAlignment { alignment: u64 }
            message: "claims an alignment of {alignment} that the buffer lacks",
            signature: "claims an alignment of that the";
        ReadAgainstEffects
            message: "reads memory that a running function has promised not to read",
            signature: "reads against memory effects";
        WriteAgainstEffects
            message: "writes memory that a running function has promised not to write",
            signature: "writes against memory effects";
        SideEffectAgainstEffects
            message: "prints, allocates or calls out in a function that has promised no such effect",
            signature: "side effect against memory effects";
        AliasedArgument
            message: "reaches written memory both through a `noalias` argument and through another pointer",
            signature: "aliases a noalias argument";
        AliasedScopes
            message: "meets an access that their alias scopes promise it not to",
            signature: "aliases against its scopes";
        WriteThroughReadOnly
            message: "writes through a `readonly` argument",
            signature: "writes through a readonly argument";
        OverlappingRanges
            message: "copies between ranges that overlap",
            signature: "copies between ranges that overlap";
        OverlappingViews
            message: "copies between views that overlap",
            signature: "copies between views that overlap";
        SelfAliasingWrite
            message: "writes through a layout that maps two indices to one element",
            signature: "writes through a layout that maps";
        LayoutBeforeBuffer
            message: "allocates a layout that reaches before the start of its buffer",
            signature: "allocates a layout that reaches before";
        PrefetchOutOfBounds
            message: "prefetches outside its allocation",
            signature: "prefetches outside its allocation";

        // Indices, shapes and layouts.
        IndexOutOfBounds { indices: Vec<i64>, shape: Vec<i64> }
            message: "is out of bounds: index {indices:?} in shape {shape:?}",
            signature: "is out of index in shape";
        SliceOutOfBounds { offsets: Vec<i64>, sizes: Vec<i64>, strides: Vec<i64>, shape: Vec<i64> }
            message: "is out of bounds: the slice {offsets:?}{sizes:?}{strides:?} of shape {shape:?}",
            signature: "is out of the slice of";
        ViewOutOfBounds { length: u64, offset: i64, available: u64 }
            message: "is out of bounds: {length} bytes at offset {offset} of {available}",
            signature: "is out of bytes at offset";
        DimensionOutOfRange { dim: i64, rank: usize }
            message: "asks for dimension {dim} at rank {rank}",
            signature: "asks for dimension at rank";
        NegativeSize { sizes: Vec<i64> }
            message: "has a negative size in {sizes:?}",
            signature: "has a negative size in";
        FalseShape { ty: Type, shape: Vec<i64> }
            message: "gives the type {ty} to a value of shape {shape:?}",
            signature: "gives the type to a value";
        FalseLayout { ty: Type, strides: Vec<i64>, offset: i64 }
            message: "gives the type {ty} to a view with strides {strides:?} and offset {offset}",
            signature: "gives the type to a view";
        OperandShapesDiffer { first: Vec<i64>, other: Vec<i64> }
            message: "has operands of the shapes {first:?} and {other:?}",
            signature: "has operands of the shapes and";
        CopyShapesDiffer { from: Vec<i64>, to: Vec<i64> }
            message: "copies the shape {from:?} to the shape {to:?}",
            signature: "copies the shape to the shape";
        DestinationShapeDiffers { from: Vec<i64>, to: Vec<i64> }
            message: "puts the shape {from:?} into the shape {to:?}",
            signature: "puts the shape into the shape";
        SliceShapeDiffers { shape: Vec<i64>, sizes: Vec<i64> }
            message: "inserts a tensor of shape {shape:?} into a slice of {sizes:?}",
            signature: "inserts a tensor of shape into";
        ConcatShapesDiffer { first: Vec<i64>, other: Vec<i64>, dim: usize }
            message: "joins the shapes {first:?} and {other:?} along dimension {dim}",
            signature: "joins the shapes and along dimension";
        LoopSizesDiffer { first: i64, other: i64, dim: usize }
            message: "has operands of the sizes {first} and {other} along loop {dim}",
            signature: "has operands of the sizes and";
        InvalidExpansion { from: Vec<i64>, to: Vec<i64> }
            message: "expands the shape {from:?} to {to:?}",
            signature: "expands the shape to";
        InvalidReshape { from: Vec<i64>, to: Vec<i64> }
            message: "reshapes {from:?} to {to:?}",
            signature: "reshapes to";
        CollapseNotContiguous { sizes: Vec<i64>, strides: Vec<i64> }
            message: "collapses dimensions that are not contiguous, in {sizes:?} with strides {strides:?}",
            signature: "collapses dimensions that are not in";
        InvalidTiles { plain: Vec<i64>, packed: Vec<i64>, tiles: Vec<i64> }
            message: "has the shapes {plain:?} and {packed:?}, which tiles of {tiles:?} do not relate",
            signature: "has the shapes and which tiles";
        MissingPadding
            message: "has a tile that is not full, and no padding",
            signature: "has a tile that is not";
        ZeroStrideInsert
            message: "writes one element twice, through a stride of zero",
            signature: "writes one element through a stride";
        RepeatedCoordinates
            message: "has coordinates that are not unique",
            signature: "has coordinates that are not unique";
        RepeatedScatterIndex { indices: Vec<i64> }
            message: "writes twice to {indices:?}",
            signature: "writes twice to";
        InvalidShapeOperands
            message: "has operands that do not fit each other, and a result that cannot be an error",
            signature: "has shape operands that do not fit";
        FailedShapeConstraint
            message: "has a constraint that does not hold",
            signature: "fails a shape constraint";

        // Tasks.
        RaceBetweenTasks
            message: "races with another task: nothing awaits the one before the other",
            signature: "races with another task";
        DestroyedStream
            message: "uses a stream or an event that has been destroyed",
            signature: "uses a destroyed stream";
        EndlessWait
            message: "waits for what never becomes ready",
            signature: "waits for ever";
        DroppedAsyncObject
            message: "uses a token, a value or a group that has no reference left",
            signature: "uses a dropped async object";

        // The `REQUIRE`s of the TOSA specification.
        IntegerOverflow { width: u32, value: i128 }
            message: "overflows {width} bits with {value}",
            signature: "overflows bits with";
        ShiftOutOfRange { width: u32, amount: i128 }
            message: "shifts {width} bits by {amount}",
            signature: "shifts bits by";
        InvalidBroadcast { from: Vec<i64>, to: Vec<i64> }
            message: "cannot stretch the shape {from:?} to {to:?}",
            signature: "cannot stretch the shape to";
        InvalidScale { value: i128, multiplier: i128, shift: i128 }
            message: "scales {value} by {multiplier} with a shift of {shift}",
            signature: "scales by with a shift of";
        MissingScale { channel: usize }
            message: "has no scale for channel {channel}",
            signature: "has no scale for channel";
        RanksDiffer { sizes: Vec<i64>, shape: Vec<i64> }
            message: "has the sizes {sizes:?} for the shape {shape:?}",
            signature: "has the sizes for the shape";
        ElementCountDiffers { count: u64, shape: Vec<i64> }
            message: "gives {count} elements the shape {shape:?}",
            signature: "gives elements the shape";
        InvalidPadding { amounts: Vec<i64> }
            message: "pads by {amounts:?}",
            signature: "pads by";
        MatrixShapesDiffer { lhs: Vec<i64>, rhs: Vec<i64> }
            message: "multiplies the shapes {lhs:?} and {rhs:?}",
            signature: "multiplies the shapes and";
        InexactStride { stride: i64, distance: i64 }
            message: "has the stride {stride} over a way of {distance}",
            signature: "has the stride over a way";
        ChannelsDiffer
            message: "has operands with different numbers of channels",
            signature: "has operands with different numbers of";

        // Races.
        RaceBetweenIterations
            message: "races with another iteration of a parallel loop",
            signature: "races with another iteration of a";
        WritesRaceInForall
            message: "races with another iteration of `scf.forall`, which writes there too",
            signature: "races with another iteration of a";
        RaceOnResult
            message: "races with another iteration: both write one element of a result",
            signature: "races with another both write one";
        RaceBetweenWorkgroups
            message: "races with a thread of another workgroup",
            signature: "races with a thread of another";
        RaceWithinWorkgroup
            message: "races with another thread: no barrier between them orders that memory",
            signature: "races with another no barrier between";

        // Kernels.
        InvalidGridSize { size: i64 }
            message: "has the size {size}",
            signature: "has the size";
        FalseKnownSize { sizes: [u32; 3], attribute: &'static str }
            message: "is launched with the sizes {sizes:?}, against its `{attribute}`",
            signature: "is launched with the sizes against";
        TooManyThreads
            message: "has more threads than its `nvvm.maxntid`",
            signature: "has more threads than its";
        FalseWorkgroupSize { threads: usize, attribute: &'static str }
            message: "is launched with blocks of {threads} threads, against its `{attribute}`",
            signature: "false workgroup size";
        FalseLocalSize { threads: [u32; 3] }
            message: "launches blocks of {threads:?} threads, against the kernel's `LocalSize`",
            signature: "launches blocks of against the";
        FalseUpperBound { value: u32, bound: i64 }
            message: "gives {value}, against its upper bound of {bound}",
            signature: "gives against its upper bound of";
        DivergentWorkgroup
            message: "is reached by only some threads of its workgroup",
            signature: "is reached by only some threads";
        DivergentLanes
            message: "is not reached by all the lanes that must take part in it",
            signature: "is not reached by all the";
        InvalidShuffleWidth { width: i64, subgroup_size: usize }
            message: "has the width {width}, in a subgroup of {subgroup_size}",
            signature: "has the width in a subgroup";
        InactiveShuffleLanes { width: usize, active: usize }
            message: "has the width {width}, and only {active} lanes are active",
            signature: "has the width and only lanes";
        ShuffleWidthsDiffer
            message: "has a width that is not the same on all lanes",
            signature: "has a width that is not";
        LaneOutsideMask { lane: usize, mask: u128 }
            message: "runs on lane {lane}, which is not in its mask {mask:#x}",
            signature: "runs on lane which is not";
        MatricesDiffer
            message: "is given different matrices by the lanes of one subgroup",
            signature: "is given different matrices by the";
        CopyReadsTooMuch { taken: u64, size: u64 }
            message: "is to read {taken} bytes for a copy of {size}",
            signature: "is to read bytes for a";
        PartialWarp { lanes: usize }
            message: "needs a whole warp, and has {lanes} lanes",
            signature: "needs a whole and has lanes";
    }
}

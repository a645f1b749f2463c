//! The kinds of poison.

reasons! {
    /// What an op did that made its result poison.
    pub enum PoisonReason {
        // No value was ever given.
        UninitializedMemory
            message: "leaves its memory uninitialized",
            signature: "leaves its memory uninitialized";
        CopyInFlight
            message: "has not been waited for",
            signature: "has not been waited for";
        UninitializedTensor
            message: "leaves its elements uninitialized",
            signature: "leaves its elements uninitialized";
        Constant
            message: "gives no value",
            signature: "gives no value";
        OpenLane
            message: "leaves a lane open",
            signature: "leaves a lane open";

        // The promise of a flag is broken.
        SumWraps { lhs: i128, rhs: i128 }
            message: "wraps on {lhs} + {rhs}",
            signature: "wraps on";
        DifferenceWraps { lhs: i128, rhs: i128 }
            message: "wraps on {lhs} - {rhs}",
            signature: "wraps on -";
        ProductWraps { lhs: i128, rhs: i128 }
            message: "wraps on {lhs} × {rhs}",
            signature: "wraps on";
        ShiftWraps { lhs: i128, rhs: i128 }
            message: "wraps on {lhs} << {rhs}",
            signature: "wraps on";
        InexactShift { lhs: i128, rhs: i128 }
            message: "is inexact on {lhs} >> {rhs}",
            signature: "is inexact on";
        InexactDivision { lhs: i128, rhs: i128 }
            message: "is inexact on {lhs} / {rhs}",
            signature: "is inexact on";
        CommonBits { lhs: i128, rhs: i128 }
            message: "has bits in common on {lhs} | {rhs}",
            signature: "has bits in common on";
        ResizeChangesValue { value: i128, width: u32 }
            message: "changes the value of {value} in {width} bits",
            signature: "changes the value of in bits";
        ExcludedOperand { value: i128 }
            message: "is given {value}",
            signature: "is given";
        Nan
            message: "meets a NaN",
            signature: "meets a";
        Infinity
            message: "meets an infinity",
            signature: "meets an infinity";
        OutsideRange { value: u128, lower: i64, upper: i64 }
            message: "gives {value}, and claims to stay from {lower} to below {upper}",
            signature: "gives and claims to stay from";
        OffsetOutOfBounds { index: i64, size: u64 }
            message: "is outside its allocation on an offset of {index} × {size} bytes",
            signature: "is outside its allocation on an";
        OffsetWraps { index: i64, size: u64 }
            message: "wraps on an offset of {index} × {size} bytes",
            signature: "wraps on an offset of bytes";
        ElementOutOfBounds { index: i64, length: u64 }
            message: "names element {index} of an array whose type has {length}",
            signature: "names element of an array whose";
        IndicesNotDisjoint { indices: Vec<i64> }
            message: "is given the indices {indices:?}, which are not disjoint",
            signature: "is given the indices which are";
        OutsideOuterBound { index: i64, bound: i64 }
            message: "gives the index {index}, against its outer bound of {bound}",
            signature: "outside its outer bound";

        // An operand is outside the op's domain.
        ShiftOutOfRange { width: u32, amount: u128 }
            message: "shifts {width} bits by {amount}",
            signature: "shifts bits by";
        FloatOutOfRange { value: f64, width: u32 }
            message: "cannot fit {value:?} in {width} bits",
            signature: match *value {
                f64::INFINITY => "cannot fit inf in bits",
                f64::NEG_INFINITY => "cannot fit -inf in bits",
                _ => "cannot fit in bits",
            };
        NegativeRemainderOperand { lhs: i128, rhs: i128 }
            message: "is given {lhs} and {rhs}, and Vulkan defines it for no negative operand",
            signature: "is given and and defines it";
        LaneOutOfBounds { lane: u128, length: usize }
            message: "names lane {lane} of {length}",
            signature: "names lane of";
        ExtractOutOfBounds { position: Vec<i64>, shape: Vec<i64> }
            message: "extracts at {position:?} from the shape {shape:?}",
            signature: "extracts at from the shape";
        InsertOutOfBounds { position: Vec<i64>, shape: Vec<i64> }
            message: "inserts at {position:?} into the shape {shape:?}",
            signature: "inserts at into the shape";
        BrokenArgumentPromise
            message: "is given a pointer that breaks `nonnull` or `align`",
            signature: "breaks nonnull or align";
        FalseDescriptor { strides: Vec<i64>, offset: i64 }
            message: "gives a type with another layout to a view with strides {strides:?} and offset {offset}",
            signature: "gives the type to a view";
        MisalignedDescriptor
            message: "is given the address of a descriptor that is not aligned",
            signature: "is given the address of a";

        // A shuffle reads a lane that has no value for it.
        InactiveLane { lane: usize }
            message: "reads lane {lane}, which does not take part",
            signature: "reads lane which does not take";
        LaneBeyondWidth { lane: i64, width: usize }
            message: "reads lane {lane} of {width}",
            signature: "reads lane of";
        LaneOutsideMask { lane: i64 }
            message: "reads lane {lane}, which is not in its mask",
            signature: "reads lane which is not in";
    }
}

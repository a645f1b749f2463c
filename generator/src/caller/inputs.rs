//! Choosing the arguments of a call: edge values, shapes, layouts and aliasing.

use plumb_ir::{Attr, DYNAMIC, FloatKind, Layout, Module, Op, ShapedType, Signedness, Strided, Type};
use plumb_oracle::{Input, InputValue, Int, Number};

/// The oracle observes no more elements of one value.
const MOST_ELEMENTS: i64 = 1 << 22;
/// A larger input repeats its numbers with this period. As a prime, it is out of step with the rows.
const MOST_DISTINCT: i64 = 16_381;
/// An array of this many floats is likely to be the data of an ML model, so it sometimes gets numbers between 0 and 1.
/// Whole numbers would saturate such a model, and a single NaN would spoil all its results.
const LEAST_FRACTIONS: i64 = 64;

/// An aligned buffer has at least this alignment, which is that of the widest vector registers.
const LEAST_ALIGNMENT: u64 = 64;
const MOST_ALIGNMENT: u64 = 1 << 16;

/// The magnitudes of the edge values for floats. 1e-40 is subnormal in `f32`, which also cannot hold 2^24 + 1, and 3e9
/// is beyond `i32`.
const EDGE_FLOATS: [f64; 12] = [0.0, 1.0, 0.5, 1.5, 2.5, 0.1, 1e-40, 16_777_217.0, 3e9, 1e30, f64::INFINITY, f64::NAN];

/// The powers of two at which the usual narrow integers overflow, signed and unsigned.
const EDGE_EXPONENTS: [u32; 6] = [7, 8, 15, 16, 31, 32];

pub(super) struct Chooser {
    random: fastrand::Rng,
    /// The program's own numbers, around which its behavior changes.
    numbers: Vec<i64>,
    floats: Vec<f64>,
    /// The largest alignment that the program asks for.
    alignment: u64,
    /// Out of 4, how many numbers of this call are small. Those make good indices and bounds.
    tameness: u8,
    /// Whether the larger arrays of floats of this call are between 0 and 1.
    has_fractions: bool,
    /// The size of every dynamic dimension of this call, if they are all alike.
    size: Option<i64>,
}

/// Whether it is a signless integer or a float, or a ranked or unranked container of those.
pub(super) fn is_plain(ty: &Type) -> bool {
    let has_room = ty.shape().is_none_or(|shape| {
        shape
            .iter()
            .try_fold(1_i64, |count, &size| count.checked_mul(size.max(1)))
            .is_some_and(|count| count <= MOST_ELEMENTS)
    });
    has_room && matches!(ty.element(), Type::Int(1..=128, Signedness::Signless) | Type::Index | Type::Float(_))
}

pub(super) fn can_make(ty: &Type) -> bool {
    let is_encoded = matches!(ty, Type::Tensor(tensor) if tensor.space.is_some());
    is_plain(ty) && !is_encoded && ty.shaped().is_none_or(|shaped| !matches!(shaped.layout, Layout::Other(_)))
}

impl Chooser {
    /// It leans towards the numbers that occur in these modules.
    pub fn new(modules: &[&Module], seed: u64) -> Self {
        let mut chooser = Self {
            random: fastrand::Rng::with_seed(seed),
            numbers: Vec::new(),
            floats: Vec::new(),
            alignment: LEAST_ALIGNMENT,
            tameness: 4,
            has_fractions: false,
            size: None,
        };
        for module in modules {
            module.walk(&mut |op| {
                chooser.note_constants(op);
                chooser.note_attributes(op);
            });
        }
        chooser.numbers.sort_unstable();
        chooser.numbers.dedup();
        chooser
    }

    /// Notes the value of a scalar constant, or the first few elements of a dense one.
    fn note_constants(&mut self, op: &Op) {
        let (elements, ty) = match op.attr("value") {
            Some(Attr::Number(bits, ty)) => (std::slice::from_ref(bits), ty),
            Some(Attr::Dense(dense)) => (&dense.elements[..], dense.ty.element()),
            _ => return,
        };
        for &bits in elements.iter().take(4) {
            match Number::of_bits(bits, ty) {
                Number::Int(number) => self.numbers.extend(i64::try_from(number)),
                Number::Float(number) => self.floats.push(number),
                _ => {}
            }
        }
    }

    /// Notes an op's alignment, its step, its static sizes and offsets, and the constants in its affine maps.
    fn note_attributes(&mut self, op: &Op) {
        if let Some(alignment) = op.attr("alignment").and_then(Attr::as_i64).map(i64::cast_unsigned)
            && alignment.is_power_of_two()
            && alignment <= MOST_ALIGNMENT
        {
            self.alignment = self.alignment.max(alignment);
        }
        for (name, attr) in op.properties.entries().iter().filter(|entry| &*entry.0 != "operandSegmentSizes") {
            if &**name == "step" {
                self.numbers.extend(attr.as_i64());
            }
            self.numbers.extend(attr.as_ints().unwrap_or_default().iter().filter(|&&number| number != DYNAMIC));
            if let Attr::Map(map) = attr {
                let text = map.to_string();
                self.numbers.extend(text.split([' ', '(', ')', ',']).filter_map(|word| word.parse::<i64>().ok()));
            }
        }
    }

    /// The arguments of try `number`. The first tries are the most ordinary.
    ///
    /// Each property cycles with a period of its own, so that successive tries combine them in many ways.
    pub fn inputs(&mut self, types: &[Type], number: usize) -> Input {
        self.tameness = [4, 2, 3, 0, 2, 1][number % 6];
        self.has_fractions = number % 3 == 1;
        let may_alias = number % 7 == 6;
        let aligns_buffers = number % 4 == 3;
        let largest = self.numbers.iter().copied().filter(|number| (1..=64).contains(number)).max();
        self.size = match number % 5 {
            0 => Some(4),
            1 => Some(largest.unwrap_or(2) + self.random.i64(0..3)),
            2 => Some(self.random.i64(0..6)),
            _ => None,
        };
        let mut inputs: Vec<InputValue> = Vec::new();
        for ty in types {
            let is_memref = matches!(ty, Type::MemRef(_));
            let twin = types[..inputs.len()].iter().position(|other| is_memref && other == ty);
            inputs.push(match twin {
                Some(twin) if may_alias && self.random.bool() => {
                    InputValue { same_as: Some(twin), ..inputs[twin].clone() }
                }
                _ => {
                    let alignment = (is_memref && aligns_buffers).then_some(self.alignment);
                    InputValue { alignment, ..self.input(ty, number > 0) }
                }
            });
        }
        Input(inputs)
    }

    /// The shape with a size for each dynamic dimension. An unranked type gets one or two dimensions.
    fn shape(&mut self, shaped: &ShapedType) -> Vec<i64> {
        let mut shape = shaped.shape.clone().unwrap_or_else(|| vec![DYNAMIC; self.random.usize(1..3)]);
        let mut room = MOST_DISTINCT;
        for size in &mut shape {
            if *size == DYNAMIC {
                *size = self.size.unwrap_or_else(|| self.random.i64(0..6)).min(room.max(1));
            }
            room /= (*size).max(1);
        }
        shape
    }

    /// With `is_odd`, the dynamic parts of a layout may be permuted, padded or reversed.
    fn input(&mut self, ty: &Type, is_odd: bool) -> InputValue {
        let shape = ty.shaped().map(|shaped| self.shape(shaped));
        let layout = match (ty.shaped().map(|shaped| &shaped.layout), &shape) {
            (Some(Layout::Strided(claimed)), Some(shape)) => Some(self.layout(claimed, shape, is_odd)),
            _ => None,
        };
        let mut input = InputValue {
            element: ty.element().clone(),
            shape,
            layout,
            elements: Vec::new(),
            same_as: None,
            alignment: None,
        };
        let count = input.stored_shape().iter().fold(1_i64, |count, &size| count.saturating_mul(size));
        let element = |_| match ty.element() {
            Type::Float(kind) if self.has_fractions && count >= LEAST_FRACTIONS => kind.encode(self.random.f64()),
            other => self.bits(other, count > 1),
        };
        input.elements = (0..count.min(MOST_DISTINCT)).map(element).collect();
        input
    }

    /// Each dynamic stride steps over all that the others span, now and then backwards or with a gap.
    fn layout(&mut self, claimed: &Strided, shape: &[i64], is_odd: bool) -> Strided {
        let mut layout = claimed.clone();
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if is_odd && self.random.u8(..3) == 0 {
            self.random.shuffle(&mut order);
        }
        let reach = |layout: &Strided, dim: usize| (shape[dim] - 1).max(0).saturating_mul(layout.strides[dim]);
        for dim in order.into_iter().filter(|&dim| claimed.strides[dim] == DYNAMIC) {
            let known = (0..shape.len()).filter(|&dim| layout.strides[dim] != DYNAMIC);
            let span = known.fold(1_i64, |span, dim| span.saturating_add(reach(&layout, dim).saturating_abs()));
            let gap = i64::from(is_odd && self.random.bool());
            let stride = span.saturating_add(gap);
            let is_reversed = is_odd && claimed.offset == DYNAMIC && self.random.u8(..3) == 0;
            layout.strides[dim] = if is_reversed { -stride } else { stride };
        }
        if claimed.offset == DYNAMIC {
            // The offset leaves room for the elements that negative strides put before the first.
            let behind = (0..shape.len()).fold(0_i64, |sum, dim| sum.saturating_sub(reach(&layout, dim).min(0)));
            layout.offset = behind.saturating_add(if is_odd { self.random.i64(0..4) } else { 0 });
        }
        layout
    }

    /// Elements are more varied than scalars, so that reading the wrong one changes the result.
    fn bits(&mut self, ty: &Type, is_element: bool) -> u128 {
        let is_tame = self.random.u8(..4) < self.tameness;
        let small = self.random.i64(0..if is_element && *ty != Type::Index { 30 } else { 5 });
        match ty {
            Type::Float(kind) => self.float_bits(*kind, is_tame, small),
            _ => self.integer_bits(ty.width().unwrap_or(64), is_tame, small),
        }
    }

    fn float_bits(&mut self, kind: FloatKind, is_tame: bool, small: i64) -> u128 {
        let magnitude = EDGE_FLOATS[self.random.usize(..EDGE_FLOATS.len())];
        let edge = magnitude * if self.random.bool() { 1.0 } else { -1.0 };
        // The number, or the float next to it on either side.
        let beside = |random: &mut fastrand::Rng, number: f64| {
            Int::new(kind.encode(number).wrapping_add_signed(random.i128(-1..=1)), kind.width()).unsigned()
        };
        match self.random.u8(..8) {
            _ if is_tame => kind.encode(small as f64),
            0 | 1 if !self.floats.is_empty() => {
                let own = self.floats[self.random.usize(..self.floats.len())];
                beside(&mut self.random, own)
            }
            2 => kind.encode((self.random.f64() - 0.5) * 10_f64.powi(self.random.i32(-1..4))),
            3 => beside(&mut self.random, edge),
            4 => kind.encode(edge * 2_f64.powi(self.random.i32(-140..130))),
            _ => kind.encode(edge),
        }
    }

    fn integer_bits(&mut self, width: u32, is_tame: bool, small: i64) -> u128 {
        let nudge = i128::from(self.random.i8(-1..=1));
        let value = match self.random.u8(..11) {
            _ if is_tame => small.into(),
            0 => nudge,
            1 => -i128::from(small),
            2 => 1 << (width - 1),
            3 => (1_i128 << (width - 1)).wrapping_add(nudge),
            4 => {
                let exponent = EDGE_EXPONENTS[self.random.usize(..EDGE_EXPONENTS.len())] % width;
                (1_i128 << exponent) + nudge + i128::from(small / 4)
            }
            5 | 6 if !self.numbers.is_empty() => self.number_of_the_program() + nudge,
            7 if !self.numbers.is_empty() => self.number_of_the_program() * self.random.i128(-3..=3) + nudge,
            8 => (self.random.i128(-1..=1) << self.random.u32(..width)).wrapping_add(nudge),
            _ => self.random.i128(..) >> self.random.u32(128 - width..128),
        };
        Int::from_signed(value, width).unsigned()
    }

    fn number_of_the_program(&mut self) -> i128 {
        self.numbers[self.random.usize(..self.numbers.len())].into()
    }
}

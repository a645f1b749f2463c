//! Choosing the arguments of a call: edge values, shapes, layouts and aliasing.

use plumb_ir::{Attr, DYNAMIC, Layout, Module, Op, Signedness, Strided, Type};
use plumb_oracle::{Input, InputValue, Int, Number};

/// The oracle observes no more elements of one value.
const MOST_ELEMENTS: i64 = 1 << 22;
/// A larger input repeats its numbers with this period. As a prime, it is out of step with the rows.
const MOST_DISTINCT: i64 = 16_381;
/// So many floats are likely to be the data of a model, which whole numbers saturate and any NaN spoils.
const LEAST_FRACTIONS: i64 = 64;

/// An aligned buffer has at least this alignment, which is that of the widest vector registers.
const LEAST_ALIGNMENT: u64 = 64;
const MOST_ALIGNMENT: u64 = 1 << 16;

pub(super) struct Chooser {
    random: fastrand::Rng,
    /// The program's own numbers, around which its behavior changes.
    numbers: Vec<i64>,
    floats: Vec<f64>,
    /// What the program asks of an address at most.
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
    /// It takes its numbers from all of these.
    pub fn new(modules: &[&Module], seed: u64) -> Self {
        let mut numbers = Vec::new();
        let mut floats = Vec::new();
        let mut alignment = LEAST_ALIGNMENT;
        let mut note = |op: &Op| {
            let asked = op.attr("alignment").and_then(Attr::as_i64).map(i64::cast_unsigned);
            alignment = alignment.max(asked.filter(|own| own.is_power_of_two() && *own <= MOST_ALIGNMENT).unwrap_or(0));
            let constants = match op.attr("value") {
                Some(Attr::Number(bits, ty)) => Some((std::slice::from_ref(bits), ty)),
                Some(Attr::Dense(dense)) => Some((&dense.elements[..dense.elements.len().min(4)], dense.ty.element())),
                _ => None,
            };
            for (&bits, ty) in constants.into_iter().flat_map(|(all, ty)| all.iter().map(move |bits| (bits, ty))) {
                match Number::of_bits(bits, ty) {
                    Number::Int(number) => numbers.extend(i64::try_from(number)),
                    Number::Float(number) => floats.push(number),
                    _ => {}
                }
            }
            for (name, attr) in op.properties.entries().iter().filter(|entry| &*entry.0 != "operandSegmentSizes") {
                numbers.extend(attr.as_i64().filter(|_| &**name == "step"));
                numbers.extend(attr.as_ints().unwrap_or_default().iter().filter(|&&number| number != DYNAMIC));
                if let Attr::Map(map) = attr {
                    let text = map.to_string();
                    numbers.extend(text.split([' ', '(', ')', ',']).filter_map(|word| word.parse::<i64>().ok()));
                }
            }
        };
        for module in modules {
            module.walk(&mut note);
        }
        numbers.sort_unstable();
        numbers.dedup();
        Self {
            random: fastrand::Rng::with_seed(seed),
            numbers,
            floats,
            alignment,
            tameness: 4,
            has_fractions: false,
            size: None,
        }
    }

    /// The arguments of try `number`. The first tries are the most ordinary.
    pub fn inputs(&mut self, types: &[Type], number: usize) -> Input {
        self.tameness = [4, 2, 3, 0, 2, 1][number % 6];
        self.has_fractions = number % 3 == 1;
        let largest = self.numbers.iter().copied().filter(|number| (1..=64).contains(number)).max();
        self.size = match number % 5 {
            0 => Some(4),
            1 => Some(largest.unwrap_or(2) + self.random.i64(0..3)),
            2 => Some(self.random.i64(0..6)),
            _ => None,
        };
        let mut inputs: Vec<InputValue> = Vec::new();
        for ty in types {
            let twin = types[..inputs.len()].iter().position(|other| other == ty && matches!(ty, Type::MemRef(_)));
            inputs.push(match twin.filter(|_| number % 7 == 6 && self.random.bool()) {
                Some(twin) => InputValue { same_as: Some(twin), ..inputs[twin].clone() },
                None => {
                    let is_aligned = matches!(ty, Type::MemRef(_)) && number % 4 == 3;
                    InputValue { alignment: is_aligned.then_some(self.alignment), ..self.input(ty, number > 0) }
                }
            });
        }
        Input(inputs)
    }

    fn input(&mut self, ty: &Type, is_odd: bool) -> InputValue {
        let shape = ty.shaped().map(|shaped| {
            let (claimed, mut room) =
                (shaped.shape.clone().unwrap_or_else(|| vec![DYNAMIC; self.random.usize(1..3)]), MOST_DISTINCT);
            let mut resolved = |size| {
                let size = if size == DYNAMIC {
                    self.size.unwrap_or_else(|| self.random.i64(0..6)).min(room.max(1))
                } else {
                    size
                };
                room /= size.max(1);
                size
            };
            claimed.into_iter().map(&mut resolved).collect::<Vec<_>>()
        });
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
        let (mut layout, mut order) = (claimed.clone(), (0..shape.len()).rev().collect::<Vec<_>>());
        if is_odd && self.random.u8(..3) == 0 {
            self.random.shuffle(&mut order);
        }
        let reach = |layout: &Strided, dim: usize| (shape[dim] - 1).max(0).saturating_mul(layout.strides[dim]);
        for dim in order.into_iter().filter(|&dim| claimed.strides[dim] == DYNAMIC) {
            let known = (0..shape.len()).filter(|&dim| layout.strides[dim] != DYNAMIC);
            let span = known.fold(1_i64, |span, dim| span.saturating_add(reach(&layout, dim).saturating_abs()));
            let can_reverse = is_odd && claimed.offset == DYNAMIC;
            layout.strides[dim] = span.saturating_add(i64::from(is_odd && self.random.bool()))
                * if can_reverse && self.random.u8(..3) == 0 { -1 } else { 1 };
        }
        if claimed.offset == DYNAMIC {
            let behind = (0..shape.len()).fold(0_i64, |sum, dim| sum.saturating_sub(reach(&layout, dim).min(0)));
            layout.offset = behind.saturating_add(if is_odd { self.random.i64(0..4) } else { 0 });
        }
        layout
    }

    /// Elements are more varied than scalars, so that one taken for another shows.
    fn bits(&mut self, ty: &Type, is_element: bool) -> u128 {
        let is_tame = self.random.u8(..4) < self.tameness;
        let small = self.random.i64(0..if is_element && *ty != Type::Index { 30 } else { 5 });
        let width = ty.width().unwrap_or(64);
        if let Type::Float(kind) = ty {
            let edges = [0.0, 1.0, 0.5, 1.5, 2.5, 0.1, 1e-40, 16_777_217.0, 3e9, 1e30, f64::INFINITY, f64::NAN];
            let edge = edges[self.random.usize(..edges.len())] * if self.random.bool() { 1.0 } else { -1.0 };
            let beside = |random: &mut fastrand::Rng, number: f64| {
                Int::new(kind.encode(number).wrapping_add_signed(random.i128(-1..=1)), width).unsigned()
            };
            return match self.random.u8(..8) {
                _ if is_tame => kind.encode(small as f64),
                0 | 1 if !self.floats.is_empty() => {
                    let own = self.floats[self.random.usize(..self.floats.len())];
                    beside(&mut self.random, own)
                }
                2 => kind.encode((self.random.f64() - 0.5) * 10_f64.powi(self.random.i32(-1..4))),
                3 => beside(&mut self.random, edge),
                4 => kind.encode(edge * 2_f64.powi(self.random.i32(-140..130))),
                _ => kind.encode(edge),
            };
        }
        let nudge = i128::from(self.random.i8(-1..=1));
        let value = match self.random.u8(..11) {
            _ if is_tame => small.into(),
            0 => nudge,
            1 => -i128::from(small),
            2 => 1 << (width - 1),
            3 => (1_i128 << (width - 1)).wrapping_add(nudge),
            4 => (1_i128 << ([7, 8, 15, 16, 31, 32][self.random.usize(..6)] % width)) + nudge + i128::from(small / 4),
            5 | 6 if !self.numbers.is_empty() => {
                i128::from(self.numbers[self.random.usize(..self.numbers.len())]) + nudge
            }
            7 if !self.numbers.is_empty() => {
                let own = i128::from(self.numbers[self.random.usize(..self.numbers.len())]);
                own * self.random.i128(-3..=3) + nudge
            }
            8 => (self.random.i128(-1..=1) << self.random.u32(..width)).wrapping_add(nudge),
            _ => self.random.i128(..) >> self.random.u32(128 - width..128),
        };
        Int::from_signed(value, width).unsigned()
    }
}

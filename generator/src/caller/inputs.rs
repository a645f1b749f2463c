//! Choosing the arguments of a call: edge values, shapes, layouts and aliasing.

use plumb_ir::{Attr, DYNAMIC, Layout, Module, Signedness, Strided, Type};
use plumb_oracle::{Input, InputValue, Int};

/// The oracle observes no more elements of one value.
const MOST_ELEMENTS: i64 = 1 << 22;
/// A larger input repeats its numbers with this period. As a prime, it is out of step with the rows.
const MOST_DISTINCT: i64 = 16_381;
/// So many floats are likely to be the data of a model, which whole numbers saturate and any NaN spoils.
const LEAST_FRACTIONS: i64 = 64;

pub(super) struct Chooser {
    random: fastrand::Rng,
    /// The program's own numbers, around which its behavior changes.
    numbers: Vec<i64>,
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
    pub fn new(module: &Module, seed: u64) -> Self {
        let mut numbers = Vec::new();
        module.walk(&mut |op| {
            for (name, attr) in op.properties.entries().iter().filter(|entry| &*entry.0 != "operandSegmentSizes") {
                numbers.extend(attr.as_i64().filter(|_| matches!(&**name, "value" | "step")));
                numbers.extend(attr.as_ints().unwrap_or_default().iter().filter(|&&number| number != DYNAMIC));
                if let Attr::Map(map) = attr {
                    let text = map.to_string();
                    numbers.extend(text.split([' ', '(', ')', ',']).filter_map(|word| word.parse::<i64>().ok()));
                }
            }
        });
        numbers.sort_unstable();
        numbers.dedup();
        Self { random: fastrand::Rng::with_seed(seed), numbers, tameness: 4, has_fractions: false, size: None }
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
                None => self.input(ty, number > 0),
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
        let mut input =
            InputValue { element: ty.element().clone(), shape, layout, elements: Vec::new(), same_as: None };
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
        if let Type::Float(kind) = ty {
            let edges = [0.0, 1.0, 0.5, 1.5, 2.5, 0.1, 1e-40, 16_777_217.0, 3e9, 1e30, f64::INFINITY, f64::NAN];
            let edge = edges[self.random.usize(..edges.len())] * if self.random.bool() { 1.0 } else { -1.0 };
            return kind.encode(if is_tame { small as f64 } else { edge });
        }
        let (width, nudge) = (ty.width().unwrap_or(64), i128::from(self.random.i8(-1..=1)));
        let value = match self.random.u8(..8) {
            _ if is_tame => small.into(),
            0 => nudge,
            1 => -i128::from(small),
            2 => 1 << (width - 1),
            3 => (1_i128 << (width - 1)).wrapping_add(nudge),
            4 => (1_i128 << ([7, 8, 15, 16, 31, 32][self.random.usize(..6)] % width)) + nudge + i128::from(small / 4),
            5 | 6 if !self.numbers.is_empty() => {
                i128::from(self.numbers[self.random.usize(..self.numbers.len())]) + nudge
            }
            _ => self.random.i128(..) >> self.random.u32(128 - width..128),
        };
        Int::from_signed(value, width).unsigned()
    }
}

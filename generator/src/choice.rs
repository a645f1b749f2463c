//! Drawing choices from the bytes. Once they have run out, every choice is the first.

use crate::builder::Builder;
use crate::config::{MAX_ELEMENTS, MAX_RANK};
use plumb_ir::{FloatKind, Type};
use plumb_oracle::Int;
use std::ops::RangeInclusive;

/// 65504 is the largest `f16`, 6e-8 and 1e-40 are subnormal in `f16` and `f32`, and `f32` skips integers above 2^24.
const SPECIAL_FLOATS: [f64; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 65504.0, 6e-8, 1e-40, 16_777_216.0];

impl Builder<'_> {
    pub fn below(&mut self, bound: usize) -> usize {
        self.bytes.below(bound)
    }

    pub fn between(&mut self, range: RangeInclusive<i64>) -> i64 {
        range.start() + self.below((range.end() - range.start() + 1).max(1) as usize) as i64
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..length).collect();
        for position in 0..length {
            order.swap(position, position + self.below(length - position));
        }
        order
    }

    /// A few scalar types for one program. With few types, an op is likely to find operands that match.
    pub fn draw_palette(&mut self) -> Vec<Type> {
        let mut palette = vec![Type::int(self.one_of(&[32, 64, 8, 16]))];
        for _ in 0..self.below(4) {
            palette.push(match self.below(8) {
                0 | 1 => Type::int(self.one_of(&[32, 64, 8, 16])),
                2 => Type::I1,
                // Passes that emulate narrow types pack two `i4` into a byte.
                3 if self.one_in(4) => Type::int(4),
                3 => Type::int(self.between(2..=63) as u32),
                4 => Type::int(if self.one_in(2) { 128 } else { self.between(65..=127) as u32 }),
                5 => Type::Index,
                _ => Type::Float(self.one_of(&FloatKind::NATIVE)),
            });
        }
        palette
    }

    pub fn scalar_type(&mut self) -> Type {
        let position = self.below(self.palette.len());
        self.palette[position].clone()
    }

    pub fn shape(&mut self) -> Vec<i64> {
        let rank = self.one_of(&[1, 1, 1, 2, 2, 2, 0, 3, 3, MAX_RANK]);
        let mut room = MAX_ELEMENTS;
        let mut shape = Vec::new();
        for _ in 0..rank {
            let is_empty = self.one_in(24) && !self.is_model();
            let size = if is_empty { 0 } else { self.one_of(&[2, 3, 4, 1, 2, 3, 5, 6]).min(room) };
            room /= size.max(1);
            shape.push(size);
        }
        shape
    }

    /// The bits of a value of this type, most often one at which arithmetic changes its behaviour.
    pub fn bits(&mut self, ty: &Type) -> u128 {
        match ty {
            Type::Float(kind) => self.float_bits(*kind),
            _ => self.integer_bits(ty),
        }
    }

    fn float_bits(&mut self, kind: FloatKind) -> u128 {
        match self.below(4) {
            _ if self.kernel.is_some() || self.is_model() => {
                kind.encode(self.between(-20..=20) as f64 / self.one_of(&[1.0, 1.0, 4.0]))
            }
            0 => kind.encode(self.one_of(&SPECIAL_FLOATS)),
            1 => self.random_bits(kind.width()),
            _ => kind.encode(self.between(-100..=100) as f64 / 4.0),
        }
    }

    fn integer_bits(&mut self, ty: &Type) -> u128 {
        let width = self.width_of(ty);
        let (min, max) = (Int::min_signed(width).unsigned(), Int::max_signed(width).unsigned());
        let bits = match self.below(8) {
            0 | 1 => self.between(0..=9) as u128,
            2 => self.one_of(&[0, 1, u128::MAX]),
            3 => self.between(-100..=100) as u128,
            4 => self.one_of(&[min, max, min + 1, max.wrapping_sub(1)]),
            // Folders must be right for an `index` of either width.
            5 if *ty == Type::Index && self.one_in(2) => {
                (self.one_of(&[1_i64 << 31, 1 << 32, -1 << 31]) + self.between(-1..=1)) as u128
            }
            5 => (1_u128 << self.below(width as usize)).wrapping_add(self.between(-1..=1) as u128),
            6 => (1_u128 << self.below(width as usize)).wrapping_neg().wrapping_add(self.between(-1..=1) as u128),
            _ => self.random_bits(width),
        };
        self.fitted(bits, ty)
    }

    fn random_bits(&mut self, width: u32) -> u128 {
        let mut bits = 0;
        for _ in 0..width.div_ceil(8) {
            bits = bits << 8 | self.below(256) as u128;
        }
        Int::new(bits, width).unsigned()
    }
}

//! The elements of a tensor or a vector, packed as densely as in memory.

use crate::marks::{Mark, Marks};
use crate::memory::Pointer;
use crate::{Near, Scalar};
use std::fmt::{self, Debug};

/// A list of scalars. Each takes as many bytes as the widest of them needs, so that no type has to be known.
#[derive(Clone, Default)]
pub struct Elements {
    length: usize,
    /// How many elements to make room for.
    capacity: usize,
    /// In bytes. It is 0 while the bits of every element are zero.
    width: usize,
    words: Vec<u8>,
    marks: Marks,
}

/// The number that at most 16 bytes are, with the least significant first.
#[inline]
pub(crate) fn read_word(bytes: &[u8]) -> u128 {
    match *bytes {
        [] => 0,
        [a] => a.into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
        _ => bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte)),
    }
}

#[inline]
pub(crate) fn write_word(bytes: &mut [u8], word: u128) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(word as u32).to_le_bytes()),
        8 => bytes.copy_from_slice(&(word as u64).to_le_bytes()),
        length => bytes.copy_from_slice(&word.to_le_bytes()[..length]),
    }
}

#[inline]
fn split(scalar: Scalar) -> (u128, Option<Mark>) {
    match scalar {
        Scalar::Bits(bits) => (bits, None),
        Scalar::Near(near) => (near.bits.into(), Some(Mark::Near(near.kind, near.radius))),
        Scalar::Pointer(pointer) => (pointer.address.into(), Some(Mark::Pointer(pointer.provenance))),
        Scalar::Unspecified => (0, Some(Mark::Unspecified)),
        Scalar::Poison(poison) => (0, Some(Mark::Poison(poison))),
    }
}

impl Elements {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, marks: Marks::with_capacity(capacity), ..Self::default() }
    }

    pub fn splat(scalar: Scalar, length: usize) -> Self {
        let (word, mark) = split(scalar);
        let width = width_for(word);
        let mut marks = Marks::with_capacity(length);
        if let Some(mark) = mark {
            marks.set(0..length, mark);
        }
        Self { length, capacity: length, width, words: word.to_le_bytes()[..width].repeat(length), marks }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub(crate) fn heap_size(&self) -> usize {
        self.words.len() + self.marks.heap_size()
    }

    /// Panics if there is no such element.
    #[inline]
    pub fn at(&self, position: usize) -> Scalar {
        assert!(position < self.length);
        let word = self.word(position);
        match self.marks.get(position) {
            None | Some(Mark::Nan) => Scalar::Bits(word),
            Some(Mark::Near(kind, radius)) => Scalar::Near(Near { bits: word as u64, kind, radius }),
            Some(Mark::Pointer(provenance)) => Scalar::Pointer(Pointer { address: word as u64, provenance }),
            Some(Mark::Unspecified) => Scalar::Unspecified,
            Some(Mark::Poison(poison)) => Scalar::Poison(poison),
        }
    }

    pub fn get(&self, position: usize) -> Option<Scalar> {
        (position < self.length).then(|| self.at(position))
    }

    /// The bits of an element, whatever its mark is.
    #[inline]
    pub(crate) fn word(&self, position: usize) -> u128 {
        read_word(&self.words[position * self.width..][..self.width])
    }

    pub(crate) fn marks(&self) -> &Marks {
        &self.marks
    }

    /// Panics if there is no such element.
    pub fn set(&mut self, position: usize, scalar: Scalar) {
        assert!(position < self.length);
        let (word, mark) = split(scalar);
        if word.unbounded_shr(8 * self.width as u32) != 0 {
            self.widen(width_for(word));
        }
        write_word(&mut self.words[position * self.width..][..self.width], word);
        match mark {
            Some(mark) => self.marks.set(position..position + 1, mark),
            None => self.marks.clear(position..position + 1),
        }
    }

    pub fn push(&mut self, scalar: Scalar) {
        self.length += 1;
        self.words.resize(self.length * self.width, 0);
        self.set(self.length - 1, scalar);
    }

    pub fn fill(&mut self, scalar: Scalar) {
        *self = Self::splat(scalar, self.length);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Scalar> + Clone {
        (0..self.length).map(|position| self.at(position))
    }

    pub fn to_vec(&self) -> Vec<Scalar> {
        self.iter().collect()
    }

    #[cold]
    fn widen(&mut self, width: usize) {
        let mut words = Vec::with_capacity(self.capacity.max(self.length) * width);
        words.resize(self.length * width, 0);
        if self.width > 0 {
            for (wide, narrow) in words.chunks_exact_mut(width).zip(self.words.chunks_exact(self.width)) {
                wide[..self.width].copy_from_slice(narrow);
            }
        }
        self.words = words;
        self.width = width;
    }
}

fn width_for(word: u128) -> usize {
    if word == 0 { 0 } else { (word.ilog2() as usize / 8 + 1).next_power_of_two() }
}

impl FromIterator<Scalar> for Elements {
    fn from_iter<I: IntoIterator<Item = Scalar>>(scalars: I) -> Self {
        let scalars = scalars.into_iter();
        let (least, most) = scalars.size_hint();
        // Collecting results gives only an upper bound, which is exact unless one of them is an error.
        let mut elements = Self::with_capacity(most.filter(|&most| most <= u32::MAX as usize).unwrap_or(least));
        for scalar in scalars {
            elements.push(scalar);
        }
        elements
    }
}

impl From<Vec<Scalar>> for Elements {
    fn from(scalars: Vec<Scalar>) -> Self {
        scalars.into_iter().collect()
    }
}

impl PartialEq for Elements {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Debug for Elements {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::PoisonId;

    #[test]
    fn it_holds_what_a_plain_list_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let scalar = |random: &mut fastrand::Rng| match random.u8(..8) {
            0 => Scalar::Unspecified,
            1 => Scalar::Poison(PoisonId(random.u32(..3))),
            2 => Scalar::Pointer(Pointer::NULL.offset(random.i64(0..1000))),
            _ => Scalar::Bits(random.u128(..).unbounded_shr(random.u32(..140))),
        };
        for _ in 0..200 {
            let mut plain = vec![scalar(&mut random); random.usize(1..80)];
            let mut elements = Elements::splat(plain[0], plain.len());
            for _ in 0..10 {
                let position = random.usize(..plain.len());
                plain[position] = scalar(&mut random);
                elements.set(position, plain[position]);
                plain.push(scalar(&mut random));
                elements.push(plain[plain.len() - 1]);
                assert_eq!(elements.to_vec(), plain);
            }
        }
    }

    #[test]
    fn an_element_takes_the_room_of_its_type() {
        let mut elements = Elements::splat(Scalar::Poison(PoisonId(0)), 6400);
        assert_eq!(elements.heap_size(), 800);
        for position in 0..6400 {
            elements.set(position, Scalar::Bits((position as f32).to_bits().into()));
        }
        assert_eq!(elements.heap_size(), 800 + 4 * 6400);
    }
}

//! Which elements of a tensor, or which bytes of an allocation, hold something other than plain bits.

use crate::bounds::Radius;
use crate::memory::AllocationId;
use crate::value::PoisonId;
use plumb_ir::FloatKind;
use std::ops::Range;

/// What there is to know of a position besides its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// Uninitialized memory holds the poison of the op that allocated it.
    Poison(PoisonId),
    Unspecified,
    /// Part of a NaN: a NaN when read as a float, and unspecified when read as an integer.
    Nan,
    /// The bits are an address, with this provenance.
    Pointer(Option<AllocationId>),
    /// The bits are those of the center of a [`Near`](crate::Near).
    Near(FloatKind, Radius),
}

/// A [`Mark`] in four bytes: three bits for its kind, and the others for its id or its radius.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Packed(u32);

pub(crate) const PAYLOAD_BITS: u32 = 29;

impl From<Mark> for Packed {
    fn from(mark: Mark) -> Self {
        let (kind, payload) = match mark {
            Mark::Near(FloatKind::F16, radius) => (0, radius.0),
            Mark::Near(FloatKind::BF16, radius) => (1, radius.0),
            Mark::Near(FloatKind::F32, radius) => (2, radius.0),
            Mark::Near(FloatKind::F64, radius) => (3, radius.0),
            Mark::Poison(id) => (4, id.0),
            Mark::Pointer(provenance) => (5, provenance.map_or(0, |id| id.0 + 1)),
            Mark::Nan => (6, 0),
            Mark::Unspecified | Mark::Near(FloatKind::Byte(_), _) => (7, 0),
        };
        Self(kind << PAYLOAD_BITS | payload)
    }
}

impl From<Packed> for Mark {
    fn from(packed: Packed) -> Self {
        let payload = packed.0 % (1 << PAYLOAD_BITS);
        match packed.0 >> PAYLOAD_BITS {
            kind @ 0..4 => Self::Near(FloatKind::NATIVE[kind as usize], Radius(payload)),
            4 => Self::Poison(PoisonId(payload)),
            5 => Self::Pointer(payload.checked_sub(1).map(AllocationId)),
            6 => Self::Nan,
            _ => Self::Unspecified,
        }
    }
}

/// A bitmap of the marked positions. Their marks take room only once two of them differ.
#[derive(Clone, Default)]
pub(crate) struct Marks {
    /// How many positions to make room for.
    capacity: usize,
    /// Positions beyond its end have no mark.
    bitmap: Vec<u64>,
    /// The mark of every marked position, while `each` is empty.
    common: Packed,
    /// One mark for each `1 << grain` positions, so that the bytes of a float or a pointer share one.
    each: Vec<Packed>,
    grain: u32,
}

/// Each word of a bitmap that a range lies in, with the bits that it has there.
fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let end = if range.is_empty() { 0 } else { range.end.div_ceil(64) };
    (range.start / 64..end).map(move |word| {
        let below = range.start.saturating_sub(word * 64);
        let above = (word * 64 + 64).saturating_sub(range.end);
        (word, (u64::MAX << below) & (u64::MAX >> above))
    })
}

impl Marks {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&self.bitmap[..]) + size_of_val(&self.each[..])
    }

    #[inline]
    pub fn get(&self, position: usize) -> Option<Mark> {
        let is_marked = self.bitmap.get(position / 64)? >> (position % 64) & 1 == 1;
        is_marked.then(|| self.each.get(position >> self.grain).copied().unwrap_or(self.common).into())
    }

    #[inline]
    pub fn any(&self, range: Range<usize>) -> bool {
        words(range).any(|(word, mask)| self.bitmap.get(word).is_some_and(|bits| bits & mask != 0))
    }

    #[inline]
    pub fn clear(&mut self, range: Range<usize>) {
        for (word, mask) in words(range) {
            let Some(bits) = self.bitmap.get_mut(word) else { return };
            *bits &= !mask;
        }
    }

    pub fn set(&mut self, range: Range<usize>, mark: Mark) {
        if range.is_empty() {
            return;
        }
        let mark = Packed::from(mark);
        if self.bitmap.is_empty() {
            self.common = mark;
        }
        self.capacity = self.capacity.max(range.end);
        self.bitmap.resize(self.capacity.div_ceil(64), 0);
        for (word, mask) in words(range.clone()) {
            self.bitmap[word] |= mask;
        }
        if mark != self.common || !self.each.is_empty() {
            // The grain is the largest, up to 8 positions, that both ends of the range are multiples of.
            self.refine((range.start | range.end).trailing_zeros().min(3));
            self.each[range.start >> self.grain..range.end >> self.grain].fill(mark);
        }
    }

    /// Makes `each` cover all positions, with this grain or a finer one.
    fn refine(&mut self, grain: u32) {
        if self.each.is_empty() {
            self.grain = grain;
        } else if grain < self.grain {
            let copies = 1 << (self.grain - grain);
            self.each = self.each.iter().flat_map(|&mark| std::iter::repeat_n(mark, copies)).collect();
            self.grain = grain;
        }
        self.each.resize(self.capacity.div_ceil(1 << self.grain), self.common);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_plain_list_would() {
        let choices = [
            None,
            Some(Mark::Poison(PoisonId(7))),
            Some(Mark::Nan),
            Some(Mark::Unspecified),
            Some(Mark::Pointer(None)),
            Some(Mark::Pointer(Some(AllocationId(0)))),
            Some(Mark::Near(FloatKind::BF16, Radius::at_least(1e300))),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut marks = Marks::with_capacity(random.usize(..200));
            let mut plain = [None; 200];
            for _ in 0..20 {
                let grain = 1 << random.u32(..4);
                let start = random.usize(..100 / grain) * grain;
                let range = start..start + random.usize(..100 / grain) * grain;
                assert_eq!(marks.any(range.clone()), plain[range.clone()].iter().any(Option::is_some));
                let choice = choices[random.usize(..choices.len())];
                match choice {
                    Some(mark) => marks.set(range.clone(), mark),
                    None => marks.clear(range.clone()),
                }
                plain[range].fill(choice);
                assert!((0..200).map(|position| marks.get(position)).eq(plain));
            }
        }
    }
}

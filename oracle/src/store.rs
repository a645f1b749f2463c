//! What an allocation holds: its bytes, and a mark on each that is not plain data.

use crate::elements::{read_word, write_word};
use crate::marks::{Mark, Marks};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Byte {
    pub data: u8,
    pub mark: Option<Mark>,
}

impl Byte {
    pub const UNSPECIFIED: Self = Self::marked(Mark::Unspecified);

    pub const fn plain(data: u8) -> Self {
        Self { data, mark: None }
    }

    pub const fn marked(mark: Mark) -> Self {
        Self { data: 0, mark: Some(mark) }
    }
}

#[derive(Clone)]
pub(crate) struct Store {
    data: Vec<u8>,
    marks: Marks,
}

/// The bytes of one access.
pub(crate) struct Span<'s> {
    store: &'s mut Store,
    range: Range<usize>,
}

impl Store {
    pub fn new(size: usize, mark: Option<Mark>) -> Self {
        let mut marks = Marks::with_capacity(size);
        if let Some(mark) = mark {
            marks.set(0..size, mark);
        }
        Self { data: vec![0; size], marks }
    }

    pub fn bytes(&self, range: Range<usize>) -> Vec<Byte> {
        range.map(|position| Byte { data: self.data[position], mark: self.marks.get(position) }).collect()
    }

    pub fn span(&mut self, range: Range<usize>) -> Span<'_> {
        Span { store: self, range }
    }
}

impl Span<'_> {
    /// Its bytes, unless one has a mark.
    #[inline]
    pub fn plain(&self) -> Option<&[u8]> {
        (!self.store.marks.any(self.range.clone())).then(|| &self.store.data[self.range.clone()])
    }

    /// Its bits, if it has at most 16 bytes, and the mark that they all have. `None` if their marks differ.
    #[inline]
    pub fn word(&self) -> Option<(u128, Option<Mark>)> {
        let marks = &self.store.marks;
        let mark = marks.get(self.range.start);
        let is_uniform = match mark {
            None => !marks.any(self.range.clone()),
            Some(_) => self.range.clone().all(|position| marks.get(position) == mark),
        };
        is_uniform.then(|| (read_word(&self.store.data[self.range.clone()]), mark))
    }

    pub fn bytes(&self) -> Vec<Byte> {
        self.store.bytes(self.range.clone())
    }

    #[inline]
    pub fn write_word(&mut self, word: u128, mark: Option<Mark>) {
        write_word(&mut self.store.data[self.range.clone()], word);
        self.mark(self.range.clone(), mark);
    }

    pub fn write_plain(&mut self, data: &[u8]) {
        self.store.data[self.range.clone()].copy_from_slice(data);
        self.mark(self.range.clone(), None);
    }

    pub fn write(&mut self, bytes: &[Byte]) {
        let mut start = self.range.start;
        for run in bytes.chunk_by(|first, second| first.mark == second.mark) {
            let range = start..start + run.len();
            for (data, byte) in self.store.data[range.clone()].iter_mut().zip(run) {
                *data = byte.data;
            }
            start = range.end;
            self.mark(range, run[0].mark);
        }
    }

    pub fn fill(&mut self, byte: Byte) {
        self.store.data[self.range.clone()].fill(byte.data);
        self.mark(self.range.clone(), byte.mark);
    }

    #[inline]
    fn mark(&mut self, range: Range<usize>, mark: Option<Mark>) {
        match mark {
            Some(mark) => self.store.marks.set(range, mark),
            None => self.store.marks.clear(range),
        }
    }
}

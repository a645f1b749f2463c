//! Dealing out the bytes, so that a small change to them is a small change to the program.
//!
//! Each statement has a chunk of its own, however many choices it makes. Changing a byte then leaves the choices of all
//! other statements as they were, and inserting or removing a chunk inserts or removes a statement.

/// The bytes of one statement.
pub(crate) const CHUNK: usize = 32;

/// The outline of a program chooses its dialects, its types and the weight of each recipe.
pub(crate) const CHUNKS_OF_THE_OUTLINE: usize = 4;

pub(crate) struct Draws<'a> {
    /// The chunks that no statement has had yet.
    rest: &'a [u8],
    current: Stream<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Stream<'a> {
    own: &'a [u8],
    drawn: usize,
}

impl<'a> Draws<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (own, rest) = bytes.split_at(bytes.len().min(CHUNKS_OF_THE_OUTLINE * CHUNK));
        Self { rest, current: Stream { own, drawn: 0 } }
    }

    /// Whether there are no bytes for another statement.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn unused(&self) -> usize {
        self.rest.len()
    }

    /// Sets the next chunk aside, to [resume](Self::resume) later.
    pub fn reserve(&mut self) -> Stream<'a> {
        let (own, rest) = self.rest.split_at(self.rest.len().min(CHUNK));
        self.rest = rest;
        Stream { own, drawn: 0 }
    }

    /// Draws from the next chunk from now on. Gives what to [resume](Self::resume) afterwards.
    pub fn begin(&mut self) -> Stream<'a> {
        let next = self.reserve();
        std::mem::replace(&mut self.current, next)
    }

    pub fn resume(&mut self, stream: Stream<'a>) {
        self.current = stream;
    }

    /// A number below `bound`, from as few bytes as can hold one. It is 0 if there are no bytes.
    pub fn below(&mut self, bound: usize) -> usize {
        let bits = usize::BITS - bound.saturating_sub(1).leading_zeros();
        let mut number = 0;
        for _ in 0..bits.div_ceil(8) {
            number = number << 8 | usize::from(self.current.byte());
        }
        number % bound.max(1)
    }
}

impl Stream<'_> {
    /// Once the chunk is used up, each further byte is a hash of its position and two bytes of the chunk.
    fn byte(&mut self) -> u8 {
        let position = self.drawn;
        let length = self.own.len();
        self.drawn += 1;
        if position < length || length == 0 {
            return self.own.get(position).copied().unwrap_or(0);
        }
        let [first, second] = [position, position + 1].map(|at| u64::from(self.own[at % length]));
        fastrand::Rng::with_seed((position as u64) << 16 | first << 8 | second).u8(..)
    }
}

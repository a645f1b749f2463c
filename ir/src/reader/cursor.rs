//! Moving through the text: tokens, brackets, lists and positions.

use super::{MAX_NESTING, ReadError, Reader, Result};

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// The bytes that can matter to where a bracket ends.
const MAY_BRACKET: [bool; 256] = {
    let mut table = [false; 256];
    let mut rest = b"\"/-()[]{}<>".as_slice();
    while let [byte, others @ ..] = rest {
        table[*byte as usize] = true;
        rest = others;
    }
    table
};

/// Turns offsets into lines and columns, scanning each byte once when the offsets ascend.
#[derive(Default)]
pub(super) struct Lines {
    scanned: usize,
    breaks: u32,
    line_start: usize,
}

impl Lines {
    pub(super) fn position(&mut self, text: &str, offset: usize) -> (u32, u32) {
        if offset < self.scanned {
            *self = Self::default();
        }
        let fresh = &text.as_bytes()[self.scanned..offset];
        if let Some(last) = fresh.iter().rposition(|&byte| byte == b'\n') {
            self.breaks += fresh.iter().filter(|&&byte| byte == b'\n').count() as u32;
            self.line_start = self.scanned + last + 1;
        }
        self.scanned = offset;
        (self.breaks + 1, (offset - self.line_start) as u32 + 1)
    }
}

impl<'t> Reader<'t> {
    pub(super) fn error_at<T>(&mut self, offset: usize, message: impl Into<String>) -> Result<T> {
        let (line, column) = self.lines.position(self.text, offset.min(self.text.len()));
        Err(Box::new(ReadError { line, column, message: message.into() }))
    }

    pub(super) fn error<T>(&mut self, message: impl Into<String>) -> Result<T> {
        self.peek();
        self.error_at(self.at, message)
    }

    pub(super) fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub(super) fn since(&self, start: usize) -> &'t str {
        self.text[start..self.at].trim_ascii()
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'t str {
        let start = self.at;
        self.at += self.rest().iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest().len());
        &self.text[start..self.at]
    }

    /// Skips spaces and comments, and shows the next byte.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        match self.text.as_bytes().get(self.at) {
            Some(b' ' | b'\t' | b'\r' | b'\n' | b'/') => self.skip_and_peek(),
            next => next.copied(),
        }
    }

    fn skip_and_peek(&mut self) -> Option<u8> {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => self.at += 1,
                [b'/', b'/', ..] => {
                    self.take_while(|byte| byte != b'\n');
                }
                rest => return rest.first().copied(),
            }
        }
    }

    #[inline]
    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.peek();
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.at += token.len();
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.error(format!("expected `{token}`")) }
    }

    /// A bare identifier or a number's digits. Empty if neither comes next.
    pub(super) fn word(&mut self) -> &'t str {
        self.peek();
        self.take_while(is_word_byte)
    }

    pub(super) fn eat_word(&mut self, wanted: &str) -> bool {
        let start = self.at;
        let found = self.word() == wanted;
        if !found {
            self.at = start;
        }
        found
    }

    /// A name with its leading `%`, `^`, `#` or `!`, which the caller has seen.
    pub(super) fn sigil_name(&mut self) -> Result<&'t str> {
        let start = self.at;
        self.at += 1;
        if self.take_while(|byte| is_word_byte(byte) || byte == b'-').is_empty() {
            return self.error_at(start, "expected a name");
        }
        Ok(&self.text[start..self.at])
    }

    pub(super) fn i64(&mut self) -> Result<i64> {
        self.peek();
        let start = self.at;
        self.eat("-");
        self.take_while(|byte| byte.is_ascii_digit());
        self.since(start).parse().or_else(|_| self.error_at(start, "expected an integer of at most 64 bits"))
    }

    /// The text between two quotes, with its escapes still in it.
    pub(super) fn raw_string(&mut self) -> Result<&'t str> {
        self.expect("\"")?;
        let start = self.at;
        loop {
            match self.rest() {
                [b'"', ..] => break,
                [b'\\', _, ..] => self.at += 2,
                [] | [b'\n', ..] => return self.error_at(start - 1, "this string does not end"),
                _ => self.at += 1,
            }
        }
        self.at += 1;
        Ok(&self.text[start..self.at - 1])
    }

    pub(super) fn string(&mut self) -> Result<Vec<u8>> {
        let start = self.at;
        let raw = self.raw_string()?;
        unescape(raw).map_or_else(|| self.error_at(start, "unknown escape in this string"), Ok)
    }

    /// Skips from the opening bracket that comes next to its partner, and gives the text with both.
    pub(super) fn bracketed(&mut self) -> Result<&'t str> {
        let start = self.at;
        let mut depth = 0_usize;
        loop {
            self.at += self.rest().iter().take_while(|&&byte| !MAY_BRACKET[usize::from(byte)]).count();
            match self.rest() {
                [] => return self.error_at(start, "this bracket is not closed"),
                [b'"', ..] => {
                    self.raw_string()?;
                }
                [b'/', b'/', ..] => {
                    self.skip_and_peek();
                }
                [b'-', b'>', ..] => self.at += 2,
                // The comparisons of an integer set are no brackets.
                [b'>' | b'<', b'=', ..] if depth > 1 => self.at += 2,
                [b'(' | b'[' | b'{' | b'<', ..] => {
                    self.at += 1;
                    depth += 1;
                }
                [b')' | b']' | b'}' | b'>', ..] => {
                    self.at += 1;
                    if depth <= 1 {
                        return Ok(&self.text[start..self.at]);
                    }
                    depth -= 1;
                }
                _ => self.at += 1,
            }
        }
    }

    /// Reads `item, item, … close`, after the opening bracket.
    pub(super) fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(close) {
            return Ok(items);
        }
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(close)?;
                return Ok(items);
            }
        }
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING { self.error(format!("nested more than {MAX_NESTING} deep")) } else { Ok(()) }
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.descend()?;
        let result = read(self);
        self.depth = depth;
        result
    }
}

pub(super) fn hex_byte(digits: &[u8]) -> Option<u8> {
    let [high, low] = digits else { return None };
    Some((char::from(*high).to_digit(16)? * 16 + char::from(*low).to_digit(16)?) as u8)
}

pub(super) fn unescape(raw: &str) -> Option<Vec<u8>> {
    let mut rest = raw.as_bytes();
    let mut bytes = Vec::with_capacity(raw.len());
    loop {
        let (byte, length) = match rest {
            [] => return Some(bytes),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'"' | b'\\'), ..] => (*byte, 2),
            [b'\\', ..] => (hex_byte(rest.get(1..3)?)?, 3),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

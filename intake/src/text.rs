//! From bytes to lines of text.

use crate::syntax::{Token, tokens};
use std::borrow::Cow;

/// What a browser or a word processor puts in the place of a space.
const SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];
const ZERO_WIDTH: [char; 2] = ['\u{200b}', '\u{feff}'];

/// Decodes UTF-8, or the encoding that a byte order mark names. The flag is set if some bytes were not valid, and
/// have become U+FFFD.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    (text, is_lossy)
}

/// The text with `\n` at the end of each line, and with plain spaces. String literals stay as they are.
pub(crate) fn normalized(text: &str) -> String {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let mut result = String::with_capacity(text.len() + 1);
    for line in text.split_terminator(line_end) {
        let line = line.trim_end_matches('\r');
        if line.is_ascii() {
            result.push_str(line);
        } else {
            for (token, part) in tokens(line) {
                match token {
                    Token::Literal => result.push_str(part),
                    Token::Code | Token::Comment => result.push_str(&with_plain_spaces(part)),
                }
            }
        }
        result.push('\n');
    }
    result
}

fn with_plain_spaces(text: &str) -> String {
    text.replace(SPACES, " ").replace(ZERO_WIDTH, "")
}

/// A command as it was typed, before an editor curled its quotes and joined its dashes.
pub(crate) fn as_typed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut typed = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let begins_flag =
            typed.ends_with(char::is_whitespace) && characters.peek().is_some_and(char::is_ascii_lowercase);
        match character {
            '“' | '”' => typed.push('"'),
            '‘' | '’' => typed.push('\''),
            '–' | '—' if begins_flag => typed.push_str("--"),
            '\u{2010}' | '\u{2011}' => typed.push('-'),
            _ => typed.push(character),
        }
    }
    with_plain_spaces(&typed).into()
}

/// Whole lines of a file.
#[derive(Clone, Copy)]
pub(crate) struct Excerpt<'t> {
    /// The number of the first.
    pub line: usize,
    pub text: &'t str,
}

impl<'t> Excerpt<'t> {
    /// Each line with its number.
    pub fn lines(self) -> impl Iterator<Item = (usize, &'t str)> {
        (self.line..).zip(self.text.lines())
    }
}

//! Shell variables, as far as the file itself sets them.

use super::Quoting;
use crate::context::{MAX_COMMAND_BYTES, TOO_LONG};
use crate::error::Problem;
use std::collections::HashMap;

/// A word as a program gets it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    pub text: String,
    /// A variable or a `$(command)` that stays in the text, since the file does not give its value.
    pub unknown_variable: Option<String>,
}

#[derive(Default)]
pub(crate) struct Variables(HashMap<String, Vec<Word>>);

fn name_length(text: &str) -> usize {
    text.find(|character: char| !character.is_ascii_alphanumeric() && character != '_').unwrap_or(text.len())
}

/// Splits `NAME=value`. The name of `NAME+=value` keeps its `+`.
pub(crate) fn split_assignment(word: &str) -> Option<(&str, &str)> {
    let length = name_length(word);
    let length = length + usize::from(word[length..].starts_with('+'));
    let value = word[length..].strip_prefix('=')?;
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_').then(|| (&word[..length], value))
}

impl Variables {
    /// Sets a variable or an array, and returns the size of its value.
    pub fn assign(&mut self, name: &str, value: &str) -> Result<usize, Problem> {
        let elements = value.strip_prefix('(').and_then(|array| array.strip_suffix(')'));
        let mut words = match elements {
            Some(elements) => {
                self.expand(super::calls(elements)?.iter().flat_map(|call| call.words.iter().copied()))?
            }
            None => self.expand([value])?,
        };
        if let Some(name) = name.strip_suffix('+') {
            words.splice(..0, self.0.get(name).cloned().unwrap_or_default());
        }
        let size = words.iter().map(|word| word.text.len() + 1).sum();
        self.0.insert(name.trim_end_matches('+').into(), words);
        Ok(size)
    }

    /// Puts in the values of variables, and takes off the quotes.
    pub fn expand<'t>(&self, raw_words: impl IntoIterator<Item = &'t str>) -> Result<Vec<Word>, Problem> {
        let mut words = Vec::new();
        let mut size = 0;
        for raw in raw_words {
            let (text, unknown_variable) = self.substitute(raw)?;
            size += text.len();
            if size > MAX_COMMAND_BYTES {
                return Err(TOO_LONG);
            }
            for text in shlex::split(&text).ok_or(Problem::UnclosedQuote)? {
                let unknown_variable = unknown_variable.clone().filter(|_| text.contains('$'));
                words.push(Word { text, unknown_variable });
            }
        }
        Ok(words)
    }

    /// The word with its quotes, and with each value quoted so that `shlex` splits it as a shell would.
    fn substitute(&self, raw: &str) -> Result<(String, Option<String>), Problem> {
        let mut text = String::new();
        let mut unknown = None;
        let mut quoting = Quoting::default();
        let mut rest = raw;
        while let Some(character) = rest.chars().next() {
            if character == '$' && quoting.quote != Some('\'') && !quoting.is_escaped {
                let (name, length) = reference(rest);
                if let Some(words) = self.0.get(name.trim_end_matches("[@]")) {
                    unknown = unknown.or_else(|| words.iter().find_map(|word| word.unknown_variable.clone()));
                    push_value(&mut text, words, quoting.quote.is_some(), name.ends_with("[@]"));
                    if text.len() > MAX_COMMAND_BYTES {
                        return Err(TOO_LONG);
                    }
                    rest = &rest[length..];
                    continue;
                }
                unknown.get_or_insert_with(|| if name.is_empty() { "$(…)".into() } else { format!("${name}") });
            }
            // Blanks within parentheses or a placeholder do not end the word.
            if character.is_whitespace() && quoting.quote.is_none() && !quoting.is_escaped {
                text.push_str("\\ ");
            } else {
                text.push(character);
            }
            quoting.read(character);
            rest = &rest[character.len_utf8()..];
        }
        Ok((text, unknown))
    }
}

/// The name in the `$NAME` or `${NAME}` at the start of a text, and the length of the whole.
fn reference(text: &str) -> (&str, usize) {
    let Some(braced) = text.strip_prefix("${") else {
        let length = name_length(&text[1..]);
        return (&text[1..=length], length + 1);
    };
    let length = name_length(braced);
    let length = if braced[length..].starts_with("[@]") { length + "[@]".len() } else { length };
    if braced[length..].starts_with('}') { (&braced[..length], length + "${}".len()) } else { ("", 0) }
}

fn push_value(text: &mut String, words: &[Word], is_in_quotes: bool, is_array: bool) {
    let texts = words.iter().map(|word| word.text.as_str());
    let value = match (is_in_quotes, is_array) {
        (_, true) => shlex::try_join(texts),
        (true, false) => shlex::try_join([texts.collect::<Vec<_>>().join(" ").as_str()]),
        (false, false) => shlex::try_join(texts.flat_map(str::split_whitespace)),
    };
    // The value brings its own quotes, so those around it are closed for its length.
    let quote = if is_in_quotes { "\"" } else { "" };
    text.extend([quote, &value.unwrap_or_default(), quote]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_as_a_shell_does() {
        let mut variables = Variables::default();
        variables.assign("A", "'x y'").unwrap();
        variables.assign("B", "(p \"$A\")").unwrap();
        let words = variables.expand(["$A", "\"<${A}>\"", "'$A'", "\"${B[@]}\"", "$C/d", "$"]).unwrap();
        let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
        assert_eq!(texts, ["x", "y", "<x y>", "$A", "p", "x y", "$C/d", "$"]);
        assert_eq!([&words[3].unknown_variable, &words[6].unknown_variable], [&None, &Some("$C".into())]);
    }
}

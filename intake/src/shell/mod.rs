//! The grammar of a shell's command line: lines, pipes and redirections. `shlex` takes the quotes off the words.

mod variables;

pub(crate) use variables::{Variables, Word, split_assignment};

use crate::context::MAX_COMMAND_BYTES;
use crate::error::{Problem, quoted};

/// One call of a program. Its words still have their quotes and variables.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Call<'t> {
    pub words: Vec<&'t str>,
    pub stdin: Stdin<'t>,
    /// The file that its output goes to.
    pub stdout: Option<&'t str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Stdin<'t> {
    #[default]
    Terminal,
    Pipe,
    File(&'t str),
    /// The lines after the command, up to this delimiter.
    HereDocument(&'t str),
    HereString(&'t str),
}

/// Follows quotes, escapes and parentheses through a text.
#[derive(Default)]
struct Quoting {
    quote: Option<char>,
    is_escaped: bool,
    /// A shell would refuse the parentheses of a pipeline with no quotes, but reports and stack dumps have them.
    parentheses: usize,
}

impl Quoting {
    fn read(&mut self, character: char) {
        match (self.quote, character) {
            _ if self.is_escaped => self.is_escaped = false,
            (None | Some('"'), '\\') => self.is_escaped = true,
            (None, '"' | '\'') => self.quote = Some(character),
            (None, '(') => self.parentheses += 1,
            (None, ')') => self.parentheses = self.parentheses.saturating_sub(1),
            (Some(quote), _) if quote == character => self.quote = None,
            _ => {}
        }
    }

    fn is_open(&self) -> bool {
        self.quote.is_some() || self.is_escaped || self.parentheses > 0
    }
}

/// Cuts a command line into its calls.
pub(crate) fn calls(text: &str) -> Result<Vec<Call<'_>>, Problem> {
    let mut calls = Vec::new();
    let mut call = Call::default();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        if rest.starts_with('#') || rest.starts_with("// ") {
            rest = rest.split_once('\n').map_or("", |(_, next)| next);
        } else if let Some((operator, tail)) = split_operator(rest, &["||", "|&", "|", "&&", ";", "<(", "(", ")"]) {
            let stdin = if matches!(operator, "|" | "|&") { Stdin::Pipe } else { Stdin::Terminal };
            calls.push(std::mem::replace(&mut call, Call { stdin, ..Call::default() }));
            rest = tail;
        } else if let Some(length) = placeholder_length(rest) {
            call.words.push(&rest[..length]);
            rest = &rest[length..];
        } else if let Some((operator, tail)) = split_operator(rest, &REDIRECTIONS) {
            let (target, tail) = split_word(tail.trim_start())?;
            if target.is_empty() || (target.starts_with('-') && target != "-") {
                return Err(Problem::MissingValue(quoted(operator)));
            }
            match operator {
                "<<<" => call.stdin = Stdin::HereString(target),
                "<<" | "<<-" => call.stdin = Stdin::HereDocument(target.trim_matches(['"', '\'', '\\'])),
                "<" => call.stdin = Stdin::File(target),
                ">" | ">>" | "1>" | "&>" => call.stdout = Some(target),
                _ => {}
            }
            rest = tail;
        } else if let Some(tail) = rest.strip_prefix('&') {
            calls.push(std::mem::take(&mut call));
            rest = tail;
        } else {
            let (word, tail) = split_word(rest)?;
            call.words.push(word);
            rest = tail;
        }
        rest = rest.trim_start();
    }
    calls.push(call);
    calls.retain(|call| !call.words.is_empty());
    Ok(calls)
}

/// They are tried in order, so `<<` comes before `<`.
const REDIRECTIONS: [&str; 13] = ["<<<", "<<-", "<<", "<", "2>&", "1>&", ">&", "2>>", "2>", "&>", "1>", ">>", ">"];

fn split_operator<'t>(text: &'t str, operators: &[&'static str]) -> Option<(&'static str, &'t str)> {
    operators.iter().find_map(|&operator| Some((operator, text.strip_prefix(operator)?)))
}

/// People write `<file>` or `<path to build>/bin/mlir-opt` for something to fill in, and mean no redirection.
fn placeholder_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('<')?;
    let end = inside.find(|character: char| !(character.is_alphanumeric() || " -_./".contains(character)))?;
    let name = &inside[..end];
    let tail = inside[end..].strip_prefix('>')?;
    if name.is_empty() || name.trim() != name || name.contains(" -") {
        return None;
    }
    Some(text.len() - tail.trim_start_matches(|character: char| !character.is_whitespace()).len())
}

fn split_word(text: &str) -> Result<(&str, &str), Problem> {
    let mut quoting = Quoting::default();
    for (at, character) in text.char_indices() {
        if !quoting.is_open() && (character.is_whitespace() || "|&;<>)".contains(character)) {
            return Ok(text.split_at(at));
        }
        quoting.read(character);
    }
    match quoting {
        Quoting { quote: Some(_), .. } => Err(Problem::UnclosedQuote),
        Quoting { is_escaped: true, .. } => Err(Problem::Unfinished),
        _ => Ok((text, "")),
    }
}

/// The line without the mark that continues it in sh, cmd or PowerShell, if it has one.
fn without_continuation(line: &str) -> Option<&str> {
    let line = line.trim_end();
    line.strip_suffix('\\').or_else(|| line.strip_suffix(['^', '`']).filter(|rest| rest.ends_with(' ')))
}

/// Whether the end of a line says that the command goes on.
pub(crate) fn asks_for_more(line: &str) -> bool {
    without_continuation(line).is_some() || line.trim_end().ends_with('|') || line.trim_end().ends_with("&&")
}

/// Whether a line can only be the rest of a command. Backslashes are often lost when a command is pasted.
fn carries_on(line: &str) -> bool {
    let line = line.trim_start();
    let flag = line.trim_start_matches('-');
    let dashes = line.len() - flag.len();
    let is_flag = matches!(dashes, 1 | 2) && flag.starts_with(char::is_lowercase) && !is_number(flag);
    line.starts_with("| ") || is_flag
}

/// A runner prints `-inf` and `-nan`, which look like flags.
fn is_number(text: &str) -> bool {
    matches!(text.trim_end(), "inf" | "nan")
}

/// A command that may take several lines.
pub(crate) struct Joined {
    pub text: String,
    pub lines: usize,
    /// How many bytes were looked at to find its end.
    pub scanned: usize,
}

/// Joins the first of these lines with those that continue it. A quote that is never closed takes no further line.
pub(crate) fn join<'t>(lines: impl Iterator<Item = &'t str>) -> Joined {
    let mut lines = lines.peekable();
    let mut text = String::new();
    let mut quoting = Quoting::default();
    let mut count = 0;
    // The length and the number of lines when a quote first ran over the end of a line.
    let mut before_quote = None;
    while let Some(line) = lines.next() {
        count += 1;
        let next = lines.peek().copied();
        let continued = without_continuation(line).filter(|_| next.is_some());
        let line = continued.unwrap_or(line);
        let code = read_up_to_comment(&mut quoting, line);
        text.push_str(code);
        if text.len() > MAX_COMMAND_BYTES {
            break;
        }
        if continued.is_some() {
            // A backslash joins the halves of a word, but a flag is a word of its own.
            if !quoting.is_open() && next.is_some_and(carries_on) {
                text.push(' ');
            }
            continue;
        }
        if quoting.is_open() {
            before_quote.get_or_insert((text.len(), count));
        } else if asks_for_more(code) || next.is_some_and(carries_on) {
            before_quote = None;
        } else {
            break;
        }
        text.push('\n');
    }
    let scanned = text.len();
    if let Some((length, lines)) = before_quote.filter(|_| quoting.is_open()) {
        text.truncate(length);
        count = lines;
    }
    Joined { text, lines: count, scanned }
}

fn read_up_to_comment<'t>(quoting: &mut Quoting, line: &'t str) -> &'t str {
    for (at, character) in line.char_indices() {
        if character == '#' && quoting.quote.is_none() && (at == 0 || line[..at].ends_with(' ')) {
            return &line[..at];
        }
        quoting.read(character);
    }
    line
}

/// The command after a prompt, such as `$ `, `(env) user@host:~/src$ ` or `PS C:\> `.
pub(crate) fn after_prompt(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_environment = line.strip_prefix('(').and_then(|rest| rest.split_once(") "));
    let line = after_environment.map_or(line, |(_, rest)| rest);
    let (first, rest) = line.split_once(' ')?;
    if matches!(first, "$" | "%" | "❯" | "+") {
        return Some(rest);
    }
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|own| own.is_alphanumeric() || "[-_".contains(own));
    let signs: &[char] = match first.split_once('@') {
        Some((user, _)) if is_name(user) => &['$', '#', '%'],
        _ if first == "PS" || first.get(1..3) == Some(":\\") => &['>'],
        _ => return None,
    };
    // A folder may stand between the host and the sign.
    let mut length = 0;
    for word in line.split_inclusive(' ').take(3) {
        length += word.len();
        if word.trim_end().ends_with(signs) {
            return Some(&line[length..]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_at_operators_outside_quotes() {
        let calls = calls("a 'x|y' 2>&1 <in|b p(q, r) >out; c <<'EOF' # d").unwrap();
        let expected = [
            Call { words: vec!["a", "'x|y'"], stdin: Stdin::File("in"), stdout: None },
            Call { words: vec!["b", "p(q, r)"], stdin: Stdin::Pipe, stdout: Some("out") },
            Call { words: vec!["c"], stdin: Stdin::HereDocument("EOF"), stdout: None },
        ];
        assert_eq!(calls, expected);
    }

    #[test]
    fn joins_only_the_lines_of_one_command() {
        let joined = |text: &str| join(text.lines()).text;
        assert_eq!(joined("a\\\n-b |\nc 'd\ne' # it's\n  --f\ng"), "a -b |\nc 'd\ne' \n  --f");
        assert_eq!(joined("a 'b\nc\nd"), "a 'b");
        assert_eq!(joined("a\n-inf\n"), "a");
    }

    #[test]
    fn knows_prompts() {
        for line in ["$ ls", "me@box:~/src$ ls", "(env) me@box src % ls", "[me@box src]$ ls", "PS C:\\> ls"] {
            assert_eq!(after_prompt(line), Some("ls"), "{line}");
        }
        for line in ["$OPT a", "%0 = a", "func.func @f$ ()", "1 + 2"] {
            assert_eq!(after_prompt(line), None, "{line}");
        }
    }
}

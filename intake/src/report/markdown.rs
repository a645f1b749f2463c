//! The blocks of a report in Markdown, line by line.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use std::ops::Range;

/// In the prose of a line, these stand for the backticks around inline code.
pub(super) const CODE_START: char = '\u{2}';
pub(super) const CODE_END: char = '\u{3}';

/// The marks of quotes and lists count only so far into a line, since the parser's work grows with their depth.
const MAX_MARKS: usize = 64;

pub(super) struct Line<'t> {
    pub number: usize,
    /// Without the marks of the quotes that it is in.
    pub text: &'t str,
    /// Unless it is in a code block, the text with its inline code marked.
    pub prose: Option<String>,
}

/// A fenced block, or all that lies between two. A program with no fence may be part prose and part indented code.
pub(super) struct Block<'t> {
    /// What follows the opening fence, in lowercase.
    pub fence: Option<String>,
    pub lines: Vec<Line<'t>>,
}

#[derive(Clone, Copy)]
enum Kind {
    Prose,
    /// A fence, or an HTML comment.
    Markup,
    /// The code begins at this offset of the text. A fenced block has an index.
    Code {
        start: usize,
        fence: Option<usize>,
    },
}

struct Layout {
    /// The offset of each line.
    starts: Vec<usize>,
    kinds: Vec<Kind>,
    fences: Vec<String>,
    /// The text with its inline code marked.
    marked: Vec<u8>,
}

impl Layout {
    fn of(text: &str) -> Self {
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts: Vec<usize> = [0].into_iter().chain(ends).collect();
        let kinds = vec![Kind::Prose; starts.len()];
        let mut layout = Self { starts, kinds, fences: Vec::new(), marked: text.into() };
        // Within a code block, the index of its fence if it has one.
        let mut code_block = None;
        for (event, range) in Parser::new(&masked(text)).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => code_block = Some(None),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    code_block = Some(Some(layout.fences.len()));
                    layout.fences.push(info.to_lowercase());
                    layout.set(range, |_| Kind::Markup);
                }
                Event::End(TagEnd::CodeBlock) => code_block = None,
                Event::Text(_) => {
                    if let Some(fence) = code_block {
                        layout.set(range, |start| Kind::Code { start, fence });
                    }
                }
                Event::Code(_) => layout.mark_code(range),
                Event::Html(_) => layout.set(range, |_| Kind::Markup),
                _ => {}
            }
        }
        layout
    }

    /// Gives a kind to each line of a range, from the offset at which the range enters it.
    fn set(&mut self, range: Range<usize>, kind: impl Fn(usize) -> Kind) {
        if range.is_empty() {
            return;
        }
        let first = self.starts.partition_point(|&start| start <= range.start) - 1;
        let end = self.starts.partition_point(|&start| start < range.end);
        for index in first..end {
            self.kinds[index] = kind(self.starts[index].max(range.start));
        }
    }

    fn mark_code(&mut self, range: Range<usize>) {
        let span = &mut self.marked[range];
        let length = span.len();
        let backticks = span.iter().take_while(|&&byte| byte == b'`').count();
        if backticks == 0 || !span.ends_with(&span[..backticks]) {
            return;
        }
        span[..backticks].fill(b' ');
        span[length - backticks..].fill(b' ');
        span[0] = CODE_START as u8;
        span[length - 1] = CODE_END as u8;
    }
}

/// What the parser sees. It has the same offsets, but no links and no HTML other than comments, so that a fence
/// right below `<details>` is still one.
fn masked(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let marks = line.len()
            - line.trim_start_matches(|mark: char| " \t>-+*.)".contains(mark) || mark.is_ascii_digit()).len();
        for (at, character) in line.char_indices() {
            masked.push(match character {
                '<' if line[at..].starts_with("<!--") && at == 0 => character,
                '<' | '[' | '&' | '_' => 'x',
                '*' if at >= marks => 'x',
                '\r' => ' ',
                _ if (MAX_MARKS..marks).contains(&at) && !character.is_whitespace() => 'x',
                _ => character,
            });
        }
    }
    masked
}

pub(super) fn blocks(text: &str) -> Vec<Block<'_>> {
    let layout = Layout::of(text);
    let mut blocks: Vec<Block> = Vec::new();
    let mut last_fence = None;
    for (index, line) in text.split_terminator('\n').enumerate() {
        let number = index + 1;
        let end = layout.starts[index] + line.len();
        let (line, fence) = match layout.kinds[index] {
            // A blank line within a fence may have no text of its own.
            Kind::Markup => (Line { number, text: "", prose: None }, last_fence),
            Kind::Code { start, fence } => {
                (Line { number, text: text.get(start..end).unwrap_or_default(), prose: None }, fence)
            }
            Kind::Prose => {
                let text = without_quote_marks(line);
                let prose = String::from_utf8_lossy(&layout.marked[end - text.len()..end]).into_owned();
                (Line { number, text, prose: Some(prose) }, None)
            }
        };
        match blocks.last_mut() {
            Some(block) if fence == last_fence => block.lines.push(line),
            _ => blocks.push(Block { fence: fence.map(|index| layout.fences[index].clone()), lines: vec![line] }),
        }
        last_fence = fence;
    }
    blocks
}

pub(super) fn without_quote_marks(mut line: &str) -> &str {
    while let Some(rest) = line.trim_start_matches(' ').strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

//! However a program and its passes are written down, exactly they are read, or an error says why not.

mod spellings;

use plumb_intake::{Document, Error, decode};
use plumb_lowering::Pipeline;
use spellings::{spelled, spelling};

const PROGRAMS: [&str; 2] = [
    "func.func @narrow(%x: index) -> index {
  %0 = arith.index_cast %x : index to i16
  %1 = arith.index_cast %0 : i16 to index
  return %1 : index
}",
    "#map = affine_map<(d0) -> (d0 * 2)>
module {
  func.func private @use(index)

  func.func @main() {
    // It's {not} a `command`.
    vector.print str \"a\u{a0}b } // <*c*> $HOME\"
    return
  }
}",
];

const PASSES: [&[&str]; 3] = [
    &["--canonicalize"],
    &["--cse", "--canonicalize=top-down=false max-iterations=2", "--sccp"],
    &["--inline=max-iterations=1", "--pass-pipeline=builtin.module(func.func(cse))"],
];

/// The lines that are more than a comment, up to a reproducer's resources.
fn code(text: &str) -> Vec<(usize, &str)> {
    let lines = text.lines().map(str::trim).enumerate().take_while(|(_, line)| *line != "{-#");
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with("//")).collect()
}

fn first_error(document: &Result<Document, Error>) -> Option<&Error> {
    match document {
        Ok(document) => document.programs[0].commands.iter().find_map(|command| command.as_ref().err()),
        Err(error) => Some(error),
    }
}

#[test]
fn every_spelling_gives_the_program_and_its_passes() {
    let mut broken = 0;
    for seed in 0..3000 {
        let program = PROGRAMS[seed % PROGRAMS.len()];
        let passes = PASSES[seed % PASSES.len()];
        let spelling = spelling(program, passes, seed as u64);
        let text = decode(&spelling.bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let document = Document::new(&spelling.name, &spelling.bytes, &[]);
        let shown = format!("seed {seed}, {}:\n{text}\n{:?}", spelling.name, first_error(&document));
        if let Some(flaw) = spelling.flaw {
            let message = first_error(&document).expect(&shown).to_string();
            assert!(message.starts_with(&spelling.name) && message.contains(flaw), "{shown}");
            assert!(document.iter().all(|own| own.programs[0].commands.iter().all(Result::is_err)), "{shown}");
            broken += 1;
            continue;
        }
        let programs = document.expect(&shown).programs;
        assert_eq!(programs.len(), 1, "{shown}");

        let source = String::from_utf8(programs[0].source()).unwrap();
        let (numbers, lines): (Vec<usize>, Vec<&str>) = code(&source).into_iter().unzip();
        assert_eq!(lines, code(program).into_iter().map(|(_, line)| line).collect::<Vec<_>>(), "{shown}");
        let file: Vec<&str> = text.lines().collect();
        assert!(numbers.iter().zip(lines).all(|(&number, line)| file[number].ends_with(line)), "{shown}");

        let expected: Pipeline = shlex::try_join(passes.iter().copied()).unwrap().parse().unwrap();
        let found: Vec<_> =
            programs[0].commands.iter().map(|command| command.as_ref().map(|own| &own.passes)).collect();
        assert_eq!(found, [Ok(&expected)], "{shown}");
    }
    assert!((150..450).contains(&broken), "{broken}");
}

#[test]
fn a_damaged_spelling_gives_a_program_or_an_error_that_names_the_file() {
    let pieces =
        ["\"", "'", "\\", "\n", "`", "$", "${", "%", "%{", "%}", "(", ")", "<", "<<", ">", "|", "é", "\t", "-", "#"];
    for seed in 0..3000 {
        let (name, bytes) = spelled(PROGRAMS[1], PASSES[1], seed);
        let mut bytes = decode(&bytes).0.into_owned().into_bytes();
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..rng.usize(1..12) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + rng.usize(..4));
            bytes.splice(start..end, pieces[rng.usize(..pieces.len())].bytes());
        }
        match Document::new(&name, &bytes, &[]) {
            Ok(document) => assert!(!document.programs[0].source().is_empty()),
            Err(error) => assert!(error.to_string().starts_with(&name), "{error}"),
        }
    }
}

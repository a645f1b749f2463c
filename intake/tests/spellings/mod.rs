//! Writes one program and its passes in the many ways that people do: as reports and as lit tests.

use fastrand::Rng;

const TOOLS: [&str; 6] =
    ["mlir-opt", "mlir-opt-22", "./build/bin/mlir-opt", "/opt/llvm/bin/mlir-opt", "my-opt", "bin/mlir-opt.exe"];

const INERT_FLAGS: [&str; 6] = [
    "--mlir-disable-threading",
    "-allow-unregistered-dialect",
    "--mlir-print-ir-after-all",
    "--verify-each=true",
    "--mlir-elide-elementsattrs-if-larger 8",
    "--debug-only=greedy-rewriter",
];

pub struct Spelling {
    pub name: String,
    pub bytes: Vec<u8>,
    /// If it is broken on purpose, words that the error must have.
    pub flaw: Option<&'static str>,
}

/// The name and the bytes of a file. `passes` are flags with no quotes, such as `--inline=max-iterations=1`.
pub fn spelled(program: &str, passes: &[&str], seed: u64) -> (String, Vec<u8>) {
    let Spelling { name, bytes, .. } = spelling(program, passes, seed);
    (name, bytes)
}

/// About one in ten is broken.
pub fn spelling(program: &str, passes: &[&str], seed: u64) -> Spelling {
    let mut writer = Writer { rng: Rng::with_seed(seed), program: format!("{}\n", program.trim_end()), passes };
    let (name, text, flaw) = match writer.rng.u8(..20) {
        0..2 => writer.broken(),
        2..8 => ("test.mlir", writer.lit_test(), None),
        8 => ("case.mlir", writer.annotated(), None),
        _ => (writer.pick(&["report.md", "report.md", "ISSUE.MD", "issue.txt"]), writer.report(), None),
    };
    Spelling { name: name.into(), bytes: writer.saved(&text), flaw }
}

struct Writer<'a> {
    rng: Rng,
    program: String,
    passes: &'a [&'a str],
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

fn split_pass(pass: &str) -> (&str, Option<&str>) {
    let pass = pass.trim_start_matches('-');
    pass.split_once('=').map_or((pass, None), |(name, options)| (name, Some(options)))
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    fn quoted(&mut self, value: &str) -> String {
        match self.rng.u8(..3) {
            0 if !value.contains('\'') => format!("'{value}'"),
            1 if !value.contains(['"', '$', '\\', '`']) => format!("\"{value}\""),
            _ => shlex::try_quote(value).expect("a pass has no zero byte").into_owned(),
        }
    }

    fn flags(&mut self, passes: &[&str]) -> Vec<String> {
        let mut flags = Vec::new();
        for pass in passes {
            let dashes = self.pick(&["-", "--"]);
            flags.push(match split_pass(pass) {
                (name, Some(options)) => format!("{dashes}{name}={}", self.quoted(options)),
                (name, None) => format!("{dashes}{name}"),
            });
        }
        flags
    }

    /// There is none if the passes are a pipeline already.
    fn pipeline(&self, passes: &[&str], separator: &str) -> Option<String> {
        let element = |pass: &&str| match split_pass(pass) {
            ("pass-pipeline", _) => None,
            (name, Some(options)) => Some(format!("{name}{{{options}}}")),
            (name, None) => Some(name.into()),
        };
        let elements: Option<Vec<String>> = passes.iter().map(element).collect();
        Some(format!("builtin.module({})", elements?.join(separator)))
    }

    /// The passes as flags or as a pipeline. `line_break` may come between the passes of a pipeline.
    fn arguments(&mut self, passes: &[&str], line_break: &str) -> Vec<String> {
        let separator = self.pick(&[",", ", ", &format!(",{line_break}")]).to_owned();
        let mut words = match self.pipeline(passes, &separator) {
            Some(pipeline) if self.one_in(3) => {
                let flag = self.pick(&["--pass-pipeline=", "-pass-pipeline=", "--pass-pipeline ", "-p "]);
                vec![format!("{flag}{}", self.quoted(&pipeline))]
            }
            _ => self.flags(passes),
        };
        if self.one_in(4) {
            let flag = self.pick(&INERT_FLAGS);
            words.insert(self.rng.usize(..=words.len()), flag.into());
        }
        words
    }

    /// The words of a command that applies all the passes, in one call or in a pipe of two.
    fn words(&mut self, tool: &str, input: &str, line_break: &str) -> Vec<String> {
        let passes = self.passes;
        let (first, second) = passes.split_at(if self.one_in(4) { passes.len().div_ceil(2) } else { passes.len() });
        let mut words = self.arguments(first, line_break);
        words.insert(self.rng.usize(..=words.len()), input.into());
        words.insert(0, tool.into());
        if !second.is_empty() {
            words.extend(["|".into(), tool.into()]);
            words.extend(self.arguments(second, line_break));
        }
        words
    }

    fn joined(&mut self, words: &[String], line_break: &str) -> String {
        let mut text = words[0].clone();
        for word in &words[1..] {
            text += if self.one_in(3) { line_break } else { " " };
            text += word;
        }
        text
    }

    /// Lines for a shell.
    fn script(&mut self) -> String {
        let tool = self.pick(&TOOLS);
        let passes = self.passes;
        let plain_flags = passes.iter().all(|pass| !pass.contains([' ', '"', '\'', '$']));
        let (setup, mut words) = match self.rng.u8(..8) {
            0 => {
                let variable = self.pick(&["$MLIR_OPT", "${OPT}", "\"$MLIR_OPT\"", "$BUILD/bin/mlir-opt"]);
                (String::new(), self.words(variable, "a.mlir", "\n  "))
            }
            1 => (format!("export TOOL={tool}\n"), self.words("$TOOL", "a.mlir", " ")),
            2 if plain_flags => (format!("PASSES=\"{}\"\n", passes.join(" ")), vec![format!("{tool} $PASSES a.mlir")]),
            3 => {
                let flags = self.flags(passes).join(" ");
                (format!("flags=({flags})\n"), vec![tool.into(), "a.mlir".into(), "\"${flags[@]}\"".into()])
            }
            4 if passes.len() > 1 => {
                let output = self.pick(&["-o b.mlir", "> b.mlir"]);
                let setup = format!("{tool} a.mlir {} {output}\n", self.arguments(&passes[..1], " ").join(" "));
                (setup, [vec![format!("{tool} b.mlir")], self.arguments(&passes[1..], " ")].concat())
            }
            5 => {
                let wrapper = self.pick(&["time", "env A=1", "timeout 10", "cd build &&", "cat a.mlir |"]);
                let input = if wrapper.ends_with('|') { "-" } else { "a.mlir" };
                (String::new(), [vec![wrapper.into()], self.words(tool, input, " ")].concat())
            }
            _ => {
                let input = self.pick(&["a.mlir", "< a.mlir", "/tmp/a.mlir", "<input.mlir>"]);
                (String::new(), self.words(tool, input, "\n  "))
            }
        };
        if self.one_in(3) {
            words.push(self.pick(&["-o out.mlir", "> out.mlir 2>&1", "| less", "# it's wrong"]).into());
        }
        let command = self.joined(&words, " \\\n  ");
        let prompt = self.pick(&["", "", "$ ", "me@box:~/llvm$ "]);
        format!("{}{prompt}{command}\n", prefixed(prompt, &setup))
    }

    fn block(&mut self, languages: &[&str], text: &str) -> String {
        let language = self.pick(languages);
        let fence = self.pick(&["```", "```", "````", "~~~"]);
        let fenced = format!("{fence}{language}\n{text}{fence}\n");
        match self.rng.u8(..10) {
            0 => format!("\n{}\n", prefixed("    ", text)),
            1 => format!("\n{}\n", prefixed("\t", text)),
            2 => format!("\n{}\n", prefixed("> ", &fenced)),
            3 => format!("\n1. Take this:\n{}\nThat is all.\n", prefixed("   ", &fenced)),
            4 => format!("\n<details>\n<summary>Show</summary>\n{fenced}</details>\n\n"),
            _ => fenced,
        }
    }

    /// The command, in a block or in a sentence.
    fn command_part(&mut self) -> String {
        if self.rng.bool() {
            let script = self.script();
            return format!("To reproduce:\n{}", self.block(&["sh", "bash", "console", "shell", ""], &script));
        }
        let tool = self.pick(&TOOLS);
        let command = self.words(tool, "a.mlir", " ").join(" ");
        let sentence = self.pick(&[
            "Run `{}`.",
            "It's wrong with {}",
            "Run {}.",
            "I ran ```{}``` and it's not right.",
            "With {}, the value isn't kept.",
            "The command ({}) shows it.",
            "**Command:** {}",
            "- reproduce with: `$ {}`",
            "> {}",
            "Try **{}**!",
        ]);
        format!("\n{}\n\n", sentence.replace("{}", &command))
    }

    /// Something that is neither the program nor its command.
    fn distraction(&mut self) -> String {
        match self.rng.u8(..7) {
            0 => "The cause:\n```c++\n// See mlir-opt --help\nreturn op.getIn();\n```\n".into(),
            1 => format!("```diff\n{}-  return\n```\n", prefixed(" ", &self.program)),
            2 => format!("\nThe output is:\n```mlir\n{}```\n", self.program),
            3 => format!("```\n// -----// IR Dump After CSE (cse) //----- //\n{}```\n", self.program),
            4 => "\n`mlir-opt --version` says it's 22, and I built it with `ninja mlir-opt -j8`.\n\n".into(),
            5 => {
                "```\nmlir-opt: Ops.cpp:12: Assertion `n > 0' failed.\n #0 0x55 main (bin/mlir-opt+0x10)\n```\n".into()
            }
            _ => String::new(),
        }
    }

    fn report(&mut self) -> String {
        let program = self.program.clone();
        let title =
            self.pick(&["# [mlir] A wrong result\n\n", "Hi, it's me again.\n\n", "<!-- Say what's wrong -->\n", ""]);
        let label = self.pick(&["", "a.mlir:\n", "The following program gives wrong results:\n", "### Input\n"]);
        let listing = self.block(&["mlir", "mlir", "MLIR", "llvm", ""], &program);
        let body = match self.rng.u8(..10) {
            0 => format!("```console\n$ cat a.mlir\n{program}{}```\n", self.script()),
            1 => format!("```sh\ncat > a.mlir <<'EOF'\n{program}EOF\n{}```\n", self.script()),
            2 => format!("See this:\n\n{program}\nThanks.\n{}", self.command_part()),
            3 => format!("```mlir\n{}```\n", self.lit_test()),
            4 | 5 => format!("{}On this file:\n{label}{listing}", self.command_part()),
            _ => format!("{label}{listing}{}", self.command_part()),
        };
        format!("{title}{body}{}", self.distraction())
    }

    fn lit_test(&mut self) -> String {
        let passes = self.passes;
        let mut head =
            self.pick(&["", "", "// A test of mlir-opt.\n", "// UNSUPPORTED: a-feature && !a-feature\n"]).to_owned();
        let mut words = match self.rng.u8(..6) {
            0 => {
                let words = self.words("mlir-opt", "%s", " ");
                head += &format!("// DEFINE: %{{compile}} = {}\n", self.joined(&words, " \\\n// DEFINE:   "));
                vec!["%{compile}".into()]
            }
            1 => {
                head += "// DEFINE: %{opts} = --symbol-dce\n// DEFINE: %{compile} = mlir-opt %s %{opts}\n";
                head += &format!("// REDEFINE: %{{opts}} = {}\n", self.arguments(passes, " ").join(" "));
                vec!["%{compile}".into()]
            }
            2 => {
                let flags = self.arguments(passes, " ").join(" ");
                vec![format!("mlir-opt %s %if no-such-feature %{{ --symbol-dce %}} %else %{{ {flags} %}}")]
            }
            3 if passes.len() > 1 => {
                head += &format!("// RUN: mlir-opt %s {} -o %t.1\n", self.arguments(&passes[..1], " ").join(" "));
                [vec!["mlir-opt %t.1".into()], self.arguments(&passes[1..], " ")].concat()
            }
            _ => self.words("mlir-opt", "%s", " "),
        };
        if self.one_in(4) {
            words.push(self.pick(&["--split-input-file", "-verify-diagnostics"]).into());
        }
        words.push(
            self.pick(&[
                "| FileCheck %s",
                "2>&1 | FileCheck %s --check-prefix=A",
                "> %t && FileCheck %s < %t",
                "| mlir-runner -entry-point-result=void -shared-libs=%mlir_c_runner_utils | FileCheck %s",
            ])
            .into(),
        );
        let run = self.joined(&words, " \\\n// RUN:   ");
        if self.one_in(6) {
            return format!("{}\n{head}// RUN: {run}\n", self.program);
        }
        format!("{head}// RUN: {run}\n\n// CHECK: func\n{}", self.program)
    }

    /// An MLIR file that is no lit test, and names its passes.
    fn annotated(&mut self) -> String {
        let flags = self.flags(self.passes).join(" ");
        let program = self.program.clone();
        match (self.rng.u8(..3), self.pipeline(self.passes, ", ")) {
            (0, Some(pipeline)) => format!(
                "{program}{{-#\n  external_resources: {{\n    mlir_reproducer: {{\n      pipeline: \"{}\",\n      \
                 disable_threading: true\n    }}\n  }}\n#-}}\n",
                pipeline.replace('"', "\\22")
            ),
            (1, _) => format!("// To reproduce: mlir-opt case.mlir {flags}\n{program}"),
            _ => format!("// passes: {flags}\n{program}"),
        }
    }

    fn broken(&mut self) -> (&'static str, String, Option<&'static str>) {
        let flags = self.flags(self.passes).join(" ");
        let program = &self.program;
        let report = |command: String| format!("```mlir\n{program}```\n```sh\n{command}\n```\n");
        let test = |run: String| format!("// RUN: {run}\n{program}");
        let (name, text, flaw) = match self.rng.u8(..9) {
            0 => ("report.md", report(format!("mlir-opt {flags} \"a.mlir")), "a quote is not closed"),
            1 => ("report.md", report("mlir-opt a.mlir $PASSES".into()), "the value of `$PASSES` is not known"),
            2 => ("report.md", report(format!("mlir-opt a.mlir ... {flags}")), "`...` is neither a flag nor"),
            3 => ("report.md", report(format!("./compile a.mlir {flags}")), "no plain call of an `*-opt` tool"),
            4 => ("report.md", format!("It breaks under `{flags}`.\n```\n{program}```\n"), "no `*-opt` command has it"),
            5 => ("report.md", format!("Run `mlir-opt {flags}`.\n```c++\n{program}```\n"), "no program was found"),
            6 => {
                ("test.mlir", test(format!("mlir-opt %s %{{more}} {flags}")), "the substitution `%{more}` is not known")
            }
            7 => ("test.mlir", test(format!("mlir-opt %s {flags} \\")), "goes on to a line that is not there"),
            _ => ("test.mlir", test(format!("mlir-opt %S/other.mlir {flags}")), "is not the program in this file"),
        };
        (name, text, Some(flaw))
    }

    /// The text with some editor's spaces, line ends and encoding.
    fn saved(&mut self, text: &str) -> Vec<u8> {
        let indent = if self.one_in(8) { "\n\u{a0}\u{a0}" } else { "\n  " };
        let line_end = self.pick(&["\n", "\n", "\n", "\r\n", "\r\n", "\r"]);
        let text = if self.one_in(4) { text.trim_end() } else { text };
        let text = text.replace("\n  ", indent).replace('\n', line_end);
        let marked = format!("\u{feff}{text}");
        match self.rng.u8(..8) {
            0 => marked.into_bytes(),
            1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}

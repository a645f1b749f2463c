//! Each kind of file, and what is read from it.

use plumb_intake::{Cause, Command, Document, Error, Exit, Expectation, Program};
use std::time::{Duration, Instant};

const FEATURES: [&str; 2] = ["asserts", "target=x86_64-linux"];

/// In a text, `@F` and `@G` each stand for a function of one line.
fn read(name: &str, text: &str) -> Result<Document, Error> {
    let text = text.replace("@F", "func.func @f() { return }").replace("@G", "func.func @g() { return }");
    Document::new(name, text.as_bytes(), &FEATURES)
}

/// Each program as its line and its commands, such as `3: --cse @main; --sccp`.
fn outline(document: &Document) -> Vec<String> {
    let command = |command: &Result<Command, Error>| match command {
        Ok(Command { passes, entry: Some(entry), .. }) => format!("{passes} @{entry}"),
        Ok(Command { passes, .. }) => passes.to_string(),
        Err(Error { line: Some(line), cause: Cause::Command { problem, .. }, .. }) => format!("line {line}: {problem}"),
        Err(error) => panic!("{error}"),
    };
    let program = |program: &Program| {
        format!("{}: {}", program.line, program.commands.iter().map(command).collect::<Vec<_>>().join("; "))
    };
    document.programs.iter().map(program).collect()
}

fn report(text: &str) -> Vec<String> {
    outline(&read("a.md", text).unwrap())
}

fn file(text: &str) -> Vec<String> {
    outline(&read("a.mlir", text).unwrap())
}

mod files {
    use super::*;

    #[test]
    fn each_section_has_its_own_passes_or_the_first() {
        let text = "// passes: --cse\n@F\n// -----\n// passes: --sccp\n@F\n// -----\n// Nothing.\n// -----\n@G";
        assert_eq!(file(text), ["1: --cse", "4: --sccp", "9: --cse"]);
        assert_eq!(read("a.mlir", text).unwrap().programs[2].source(), b"\n\n\n\n\n\n\n\nfunc.func @g() { return }\n");
    }

    #[test]
    fn a_crash_reproducer_names_its_pipeline() {
        let resources =
            "{-#\n external_resources: {\n mlir_reproducer: {\n pipeline: \"builtin.module(inline{ a=1})\",";
        assert_eq!(file(&format!("// RUN: mlir-opt %s --run-reproducer\n@F\n{resources}")), ["1: --inline=\"a=1\""]);
        assert_eq!(file("// configuration: -pass-pipeline='cse' -verify-each\n@F"), ["1: --cse"]);
    }

    #[test]
    fn a_comment_counts_only_if_it_is_a_command() {
        assert_eq!(file("// $ mlir-opt a.mlir \\\n//   --cse\n@F"), ["1: --cse"]);
        assert_eq!(file("// This was made by mlir-opt --cse.\n@F"), ["1: "]);
    }

    #[test]
    fn bytecode_and_what_does_not_parse_go_to_mlir_as_they_are() {
        for bytes in [&b"ML\xefR\0\r\n// -----\n\xff"[..], b"nonsense\n"] {
            assert_eq!(Document::new("a.mlir", bytes, &[]).unwrap().programs[0].source(), bytes);
        }
    }

    #[test]
    fn a_string_is_never_rewritten() {
        let document = read("a.mlir", "\u{feff}\u{a0}a.b \"\u{a0}\\\"\u{200b}\r\"\u{200b}\r\n").unwrap();
        assert_eq!(document.programs[0].source(), " a.b \"\u{a0}\\\"\u{200b}\r\"\n".as_bytes());
        assert!(Document::new("a.mlir", b"a.b // caf\xe9", &[]).is_ok());
        let error = Document::new("a.mlir", b"\na.b \"caf\xe9\"", &[]).unwrap_err();
        assert_eq!((error.line, error.cause), (Some(2), Cause::InvalidString));
    }

    #[test]
    fn errors_name_the_file_the_line_and_the_cause() {
        let message = |text: &str| read("a.mlir", text).unwrap_err().to_string();
        assert_eq!(message(&"a.b {\n".repeat(300)), "a.mlir:201: brackets nest deeper than the limit of 200");
        assert!(message("f\0u\0n\0c\0").starts_with("a.mlir:1: this is not text"));
        assert!(message("").starts_with("a.mlir: no program was found"));
        let large = Document::new("a.mlir", &vec![0; (64 << 20) + 1], &[]).unwrap_err();
        assert_eq!(large.to_string(), "a.mlir: the file is larger than the limit of 64 MiB");
        let missing = Document::read("no/such.mlir".as_ref(), &[]).unwrap_err();
        assert!(missing.to_string().starts_with("cannot read no/such.mlir: "));
        let document = read("a.mlir", "// RUN: mlir-opt %s '\x1b[2J\n@F").unwrap();
        let message = document.programs[0].commands[0].as_ref().unwrap_err().to_string();
        assert!(message.starts_with("a.mlir:1: cannot understand `mlir-opt %s '\u{fffd}[2J`: a quote is not closed\n"));
    }

    #[test]
    fn repetition_takes_linear_time() {
        let doubling: String = (0..60).map(|n| format!("// DEFINE: %{{a{}}} = %{{a{n}}}%{{a{n}}}\n", n + 1)).collect();
        let laughs = format!("// DEFINE: %{{a0}} =\n{doubling}{}", "// RUN: %{a60}\n".repeat(1000));
        let units = [
            "mlir-opt 'a\n",
            "mlir-opt --a=' ",
            "mlir-opt module( ",
            "mlir-opt a.mlir --cse -o a.mlir\n",
            "$ A=$A$A.\n",
            "$ cat <<E\n",
            "a \\\n",
            "- ",
            "> ",
            "`a` ",
            "`\n",
            "<",
            "//\n",
            "// mlir-opt \\\n",
            "// RUN: mlir-opt %s -cse\n@F\n// -----\n",
            "@F\ntext\n",
            "text\n    code\n",
        ];
        for text in units.iter().map(|unit| unit.repeat((1 << 18) / unit.len())).chain([laughs]) {
            for (name, before) in [("a.mlir", "@F\n"), ("a.md", "@F\n\n"), ("a.md", "@F\n```\n")] {
                let start = Instant::now();
                let _ = read(name, &format!("{before}{text}"));
                assert!(start.elapsed() < Duration::from_secs(5), "{before}{}", &text[..40]);
            }
        }
    }
}

mod lit {
    use super::*;

    #[test]
    fn reads_the_passes_of_run_lines_and_nothing_else() {
        let text = "// A test of mlir-opt --not-this.
            // RUN: mlir-opt %s -cse -o %t --load-pass-plugin x.so --no-implicit-module \\
            // RUN:   --inline='max-iterations=1' && mlir-opt %t -p 'builtin.module(sccp)' | FileCheck %s -v
            // RUN: mlir-opt %s | mlir-opt
            // RUN: mlir-opt %s -sccp; rm -rf x
            // NORUN: mlir-opt %s -mem2reg
            // END.
            // RUN: mlir-opt %s -sroa
            @F";
        assert_eq!(file(text), ["1: --cse --inline=\"max-iterations=1\" --sccp; --sccp"]);
    }

    #[test]
    fn an_integration_test_has_a_command_for_each_redefinition() {
        let text = "// DEFINE: %{opts} = a=1
            // DEFINE: %{entry} = first
            // DEFINE: %{env} =
            // DEFINE: %{compile} = mlir-opt %s \\
            // DEFINE:   --inline=\"%{opts}\" -o %t
            // DEFINE: %{run} = env %{env} %mcr_aarch64_cmd %t -e %{entry} -shared-libs=%mlir_runner_utils
            // RUN: rm -f %t && %{compile} && %{run} | FileCheck %s
            // REDEFINE: %{entry} = second
            // RUN: %{run}
            // REDEFINE: %{opts} = a=2
            // RUN: %if asserts %{ %{compile} && %{run} %}
            // RUN: %if sve %{ mlir-opt %s --cse %}
            @F";
        assert_eq!(file(text), ["1: --inline=\"a=1\" @first; --inline=\"a=1\" @second; --inline=\"a=2\" @second"]);
    }

    #[test]
    fn a_bad_command_does_not_stop_the_others() {
        let text = "// RUN: %opt %s --sroa\n// RUN: mlir-opt %s --cse\n// RUN: sed s/a/b/ %s | mlir-opt --sccp\n@F";
        let expected = "1: line 1: the substitution `%opt` is not known; --cse; \
                        line 3: its input comes from `sed`, and is not the program in this file";
        assert_eq!(file(text), [expected]);
    }

    #[test]
    fn a_marker_splits_only_for_the_commands_that_ask() {
        let body = "@F\n// -----\n@G\n// ===\n@F";
        assert_eq!(file(&format!("// RUN: mlir-opt %s --cse\n{body}")), ["1: --cse"]);
        assert_eq!(
            file(&format!("// RUN: mlir-opt %s --split-input-file='// ===' --cse\n{body}")),
            ["1: --cse", "6: --cse"]
        );
        assert_eq!(file(&format!("// RUN: mlir-translate %s -split-input-file\n{body}")), ["1: ", "4: "]);
        let both = format!("// RUN: mlir-opt %s --cse\n// RUN: mlir-opt %s --split-input-file --sccp\n{body}");
        assert_eq!(file(&both), ["1: --sccp", "5: --sccp", "1: --cse"]);
        let mut document = read("a.mlir", &both).unwrap();
        document.override_passes(&"--sroa".parse().unwrap());
        assert_eq!(outline(&document), ["1: --sroa", "5: --sroa"]);
    }

    #[test]
    fn tests_of_diagnostics_and_of_failures_say_so() {
        let text = "// RUN: mlir-opt %s -split-input-file -verify-diagnostics -cse
            // RUN: not mlir-opt %s -split-input-file -sccp 2>&1 | not FileCheck %s
            // RUN: not --crash mlir-opt %s -split-input-file -sroa
            @F\n// -----\n// expected-error@+1 {{no}}\n@G";
        let programs = read("a.mlir", text).unwrap().programs;
        assert_eq!([programs[0].expects_errors, programs[1].expects_errors], [false, true]);
        let kinds: Vec<_> =
            programs[1].commands.iter().flatten().map(|own| (own.verifies_diagnostics, own.exit)).collect();
        assert_eq!(kinds, [(true, Exit::Success), (false, Exit::Failure), (false, Exit::Crash)]);
    }

    #[test]
    fn conditions_are_held_against_the_features() {
        let expectation =
            |lines: &str| read("a.mlir", &format!("{lines}\n// RUN: mlir-opt %s\n@F")).unwrap().expectation;
        let unsupported = |line, directive: &str| Expectation::Unsupported { line, directive: directive.into() };
        assert_eq!(expectation("// REQUIRES: asserts, !cuda\n// XFAIL: target={{arm.*}}"), Expectation::Passes);
        assert_eq!(expectation("// REQUIRES: asserts, cuda"), unsupported(1, "REQUIRES: asserts, cuda"));
        assert_eq!(expectation("// XFAIL: *\n// UNSUPPORTED: a, asserts"), unsupported(2, "UNSUPPORTED: a, asserts"));
        assert_eq!(expectation("// XFAIL: *"), Expectation::Fails { line: 1, directive: "XFAIL: *".into() });
        let malformed = file("// REQUIRES: a b\n// RUN: mlir-opt %s -cse\n@F");
        assert_eq!(malformed, ["1: line 1: `a b` is not a boolean expression of features; --cse"]);
    }
}

mod reports {
    use super::*;

    #[test]
    fn each_distinct_command_is_read_with_the_runners_entry() {
        let text = "```\n@F\n```\nIt's wrong with `mlir-opt --version` 22.\n\n\
                    Run `bin/mlir-opt-22 a.mlir --cse|mlir-runner -e f`, `mlir-opt a.mlir -sccp` or mlir-opt -cse.";
        assert_eq!(report(text), ["2: --cse @f; --sccp @f"]);
        assert_eq!(report("```\n@F\n```\nRun `mlir-opt` with `--cse`."), ["2: --cse"]);
        assert_eq!(report("```\n@F\n```\nRun mlir-opt —inline=“a=1 b=2” a.mlir"), ["2: --inline=\"a=1 b=2\""]);
    }

    #[test]
    fn a_session_hands_on_files_and_its_output_is_no_program() {
        let text = "```console\n$ cat a.mlir\n@F\n$ mlir-opt a.mlir --cse > b.mlir\n$ cat b.mlir\n@G\n\
                    $ mlir-opt b.mlir \\\n> --sccp -o c.mlir\n$ mlir-cpu-runner c.mlir -e=go -O3\n-1\n\
                    $ mlir-opt a.mlir --sroa\n@G\n```";
        assert_eq!(report(text), ["3: --cse --sccp @go; --sroa @go"]);
    }

    #[test]
    fn a_command_may_hold_its_program() {
        let text = "```sh\nmlir-opt --cse <<EOF\n@F\nEOF\necho '@G' | mlir-opt --sccp\n```";
        assert_eq!(report(text), ["3: --cse", "5: --sccp"]);
    }

    #[test]
    fn each_program_gets_the_commands_that_belong_to_it() {
        let (f, g) = ("```\n@F\n```\n", "```\n@G\n```\n");
        assert_eq!(report(&format!("{f}`mlir-opt -cse`\n{g}`mlir-opt -sccp`")), ["2: --cse", "6: --sccp"]);
        assert_eq!(report(&format!("`mlir-opt -cse`\n{f}`mlir-opt -sccp`\n{g}")), ["3: --cse", "7: --sccp"]);
        assert_eq!(report(&format!("{f}{g}Both fail with `mlir-opt -cse`")), ["2: --cse", "5: --cse"]);
        let named = format!("f.mlir:\n{f}**g.mlir**\n{g}`mlir-opt -cse g.mlir` and `mlir-opt -sccp x/f.mlir`");
        assert_eq!(report(&named), ["3: --sccp", "7: --cse"]);
    }

    #[test]
    fn output_is_no_second_program() {
        let start = "```\n@F\n```\n`mlir-opt -cse`\n\n";
        for rest in [
            "This becomes:\n```mlir\n@F\n```",
            "Expected output:\n```\n@G\n```",
            "```\n// -----// IR Dump Before CSE //----- //\n@G\n```",
            "```\na.mlir:1:1: error: no\n@G\n^\n```",
            "Look at\n```mlir\n%0 = a.b : i32\n```",
            "```mlir\nfunc.func @g() {\n...\n}\n```",
        ] {
            assert_eq!(report(&format!("{start}{rest}")), ["2: --cse"], "{rest}");
        }
        for lead in ["Another case gives it too:", "The following program gives wrong results:", "And:"] {
            assert_eq!(report(&format!("{start}{lead}\n```\n@F\n```")), ["2: --cse", "8: --cse"], "{lead}");
        }
    }

    #[test]
    fn a_stack_dump_names_the_passes_if_nothing_else_does() {
        let text = "```\n@F\n```\n```\n0.\tProgram arguments: mlir-opt -p=builtin.module(cse, sccp) a.mlir\n\
                    53 mlir-opt 0x01 main + 96\n```\n";
        assert_eq!(report(text), ["2: --cse --sccp"]);
        assert_eq!(report(&format!("{text}`mlir-opt --sroa`")), ["2: --sroa"]);
    }

    #[test]
    fn run_lines_count_in_the_program_and_apart_from_it() {
        assert_eq!(report("```mlir\n// RUN: mlir-opt %s -cse\n@F\n```\nSo `-cse` is wrong."), ["2: --cse"]);
        assert_eq!(report("```\n@F\n```\n```\n// RUN: mlir-opt %s \\\n// RUN: -cse\n```"), ["2: --cse"]);
    }

    #[test]
    fn passes_are_never_lost_in_silence() {
        for (rest, problem) in [
            ("```\nmlir-opt a.mlir canonicalize\n```", "line 5: `canonicalize` is neither a flag nor the input file"),
            ("`mlir-opt <passes> a.mlir`", "line 4: `<passes>` is neither a flag nor the input file"),
            ("`mlir-opt -p 'builtin.module(cse'`", "line 4: a parenthesis is not closed"),
            ("`$TOOL --cse a.mlir`", "line 4: the value of `$TOOL` is not known"),
            ("```\nfor p in cse; do mlir-opt --$p a.mlir; done\n```", "line 5: the value of `$p` is not known"),
            (
                "```\nmlir-opt -cse a.mlir\n./other a.mlir --sccp\n```",
                "--cse; line 6: it is no plain call of an `*-opt` tool",
            ),
            (
                "`mlir-opt -cse` and\n```\n--sccp\n```",
                "--cse; line 6: it looks like a pass, but no `*-opt` command has it",
            ),
            ("```\n$ ./run.sh --cse\n```", "line 5: it is no plain call of an `*-opt` tool"),
            ("```\nbash -c 'mlir-opt --cse a.mlir'\n```", "line 5: it is no plain call of an `*-opt` tool"),
            ("```python\npm = parse('builtin.module(cse)')\n```", "line 5: it is no plain call of an `*-opt` tool"),
            (
                "`mlir-opt -cse` is fine.\nAdd `-sccp`.",
                "--cse; line 5: it looks like a pass, but no `*-opt` command has it",
            ),
        ] {
            assert_eq!(report(&format!("```\n@F\n```\n{rest}")), [format!("2: {problem}")], "{rest}");
        }
    }

    #[test]
    fn other_languages_and_bare_output_are_no_program() {
        for text in ["Nothing yet.", "```c++\n@F\n```", "```diff\n @F\n```", "```\n$ mlir-opt -cse a.mlir\n@F\n```"] {
            assert_eq!(read("<stdin>", text).unwrap_err().cause, Cause::NoProgram, "{text}");
        }
    }
}

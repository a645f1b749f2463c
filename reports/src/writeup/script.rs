//! `reproduce.sh`.

use super::evidence::{Evidence, NUMBERS, SERIALIZE, TO_SPIRV, VALIDATE};
use super::{Subject, quoted};
use std::path::Path;

const PREAMBLE: &str = r#"#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with the tools. By default they are those that the fault was found with, or else on the PATH.
# MLIR_SECONDS is the CPU time after which a tool is taken to hang.
set -uo pipefail
"#;

/// Defines `$program`, `opt` and `compile`.
pub(super) fn setup(subject: &Subject) -> String {
    let opt = subject.toolchain.opt();
    let bin = quoted(&opt.and_then(Path::parent).unwrap_or(Path::new("/nonexistent")).to_string_lossy());
    let (name, program, passes) = (quoted(&subject.opt_name()), quoted(subject.program), &subject.flags);
    format!(
        r#"{PREAMBLE}found_with={bin}
tool() {{
  if [ -n "${{MLIR_BIN:-}}" ]; then PATH=$MLIR_BIN command -v "$1"; else PATH=$found_with:$PATH command -v "$1"; fi
}}
opt=$(tool {name}) || exit 125
export LLVM_DISABLE_SYMBOLIZATION=1
seconds=${{MLIR_SECONDS:-10}}
ulimit -S -c 0 -d 4000000 -t "$seconds"
# A tool that has wrecked its heap can also wait for ever.
limited() {{ timeout --foreground -s KILL $((5 * seconds + 5)) "$@"; }}

program={program}

compile() {{ limited "$opt" {passes} <<<"$program"; }}
"#
    )
}

pub(super) fn text(subject: &Subject, evidence: &Evidence) -> String {
    let test = match evidence {
        Evidence::Death => "# Status 1 is an ordinary diagnostic.\ncompile >/dev/null\n[ $? -le 1 ] || exit 1\n".into(),
        Evidence::DeathInTranslation => "lowered=$(compile) && translate=$(tool mlir-translate) || exit 125\n\
             limited \"$translate\" --mlir-to-llvmir <<<\"$lowered\" >/dev/null\n[ $? -le 1 ] || exit 1\n"
            .into(),
        Evidence::Memcheck { function, in_translation } => format!(
            "command -v valgrind >/dev/null || exit 125\nulimit -S -d hard -t hard\n{}\n\
             grep -B4 -A4 -F {} <<<\"$report\" || exit 0\nexit 1\n",
            match in_translation {
                true => "lowered=$(compile) && translate=$(tool mlir-translate) || exit 125\n\
                         report=$(valgrind -q \"$translate\" --mlir-to-llvmir <<<\"$lowered\" 2>&1 >/dev/null)"
                    .into(),
                false => format!(
                    "report=$(valgrind -q \"$opt\" --mlir-disable-threading {} <<<\"$program\" 2>&1 >/dev/null)",
                    subject.flags
                ),
            },
            quoted(function)
        ),
        Evidence::InvalidSpirv => format!(
            "lowered=$(compile) && translate=$(tool mlir-translate) && command -v spirv-val >/dev/null || exit 125\n\
             {TO_SPIRV} <<<\"$lowered\" | \"$translate\" {SERIALIZE} | {VALIDATE} || exit 1\n"
        ),
        Evidence::Failure => "compile | \"$opt\" >/dev/null || exit 1\n".into(),
        Evidence::Output(expected) => format!(
            r#"lowered=$(limited "$opt" {} <<<"$program") || exit 125
runner=$(tool mlir-runner || tool mlir-cpu-runner) || exit 125
libraries=()
for name in {}; do
  files=("$(dirname "$(realpath "$runner")")/../lib/lib$name.so"*)
  [ -f "${{files[0]}}" ] || exit 125
  libraries+=("-shared-libs=${{files[0]}}")
done
# A miscompiled program may print for ever.
output=$(limited "$runner" -e main -entry-point-result=void "${{libraries[@]}}" <<<"$lowered" | head -c {})
status=$?
[ $status -ne 1 ] || exit 125
expected={}
actual=$(printf '%s\n' "$output" | {NUMBERS} | paste -s -d ' ')
printf 'expected: %s\nactual:   %.500s\n' "$expected" "$actual"
[ $status -eq 0 ] || echo "the program ended with status $status"
[ $status -eq 0 ] && [ "$actual" = "$expected" ] || exit 1
"#,
            subject.all_flags,
            subject.libraries().join(" "),
            100_000 + 200 * expected.len(),
            quoted(&expected.join(" ")),
        ),
        Evidence::Flag { op, flag, count } => format!(
            "# Native code hides this fault, so the IR is checked. Of the lines below, one makes a promise that is false.\n\
             actual=$(compile) || exit 125\nflagged={}\ngrep \"$flagged\" <<<\"$actual\"\n\
             [ \"$(grep -c \"$flagged\" <<<\"$actual\")\" -lt {count} ] || exit 1\n",
            quoted(&format!("{op}.*{flag}"))
        ),
        Evidence::Ir(faulty) => format!(
            "# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.\n\
             faulty={}\n# The build under test prints both, so that its syntax makes no difference.\n\
             actual=$(compile) && faulty=$(\"$opt\" <<<\"$faulty\") || exit 125\necho \"$actual\"\n\
             [ \"$actual\" != \"$faulty\" ] || exit 1\n",
            quoted(faulty)
        ),
    };
    // The other tests need the passes to succeed, and say so themselves.
    let guard = match evidence {
        Evidence::Death | Evidence::Failure | Evidence::Memcheck { in_translation: false, .. } => format!(
            "# A build that cannot read the program, or lacks a pass, has no answer.\n\
             \"$opt\" <<<\"$program\" >/dev/null && \"$opt\" {} </dev/null >/dev/null || exit 125\n\n",
            subject.flags_for_nothing
        ),
        _ => String::new(),
    };
    format!("{}\n{guard}{test}", setup(subject))
}

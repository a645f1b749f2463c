//! `test.mlir`.

use super::Subject;
use super::evidence::{Evidence, NUMBERS, SERIALIZE, TO_SPIRV, VALIDATE};

pub(super) fn test(subject: &Subject, evidence: &Evidence) -> String {
    let (name, valgrind) = (subject.opt_name(), "valgrind -q --error-exitcode=1");
    let call = |flags: &str| format!("{name} %s {}", flags.replace('%', "%%"));
    let opt = |flags| format!("// RUN: {}", call(flags));
    let header = match evidence {
        Evidence::Death | Evidence::Failure => format!("{} | {name}\n", opt(&subject.flags)),
        Evidence::DeathInTranslation => format!("{} | mlir-translate --mlir-to-llvmir\n", opt(&subject.flags)),
        Evidence::InvalidSpirv => {
            format!("{} | {TO_SPIRV} | mlir-translate {SERIALIZE} | {VALIDATE}\n", opt(&subject.flags))
        }
        Evidence::Memcheck { in_translation: true, .. } => {
            format!("{} | {valgrind} mlir-translate --mlir-to-llvmir\n", opt(&subject.flags))
        }
        Evidence::Memcheck { .. } => format!("// RUN: {valgrind} {}\n", call(&subject.flags)),
        Evidence::Output(expected) => {
            let libraries: Vec<String> = subject.libraries().iter().map(|name| format!("%{name}")).collect();
            let filter = if expected.is_empty() { String::new() } else { format!("// RUN: | {NUMBERS} \\\n") };
            format!(
                "{} \\\n// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs={} \\\n{filter}\
                 // RUN: | FileCheck %s --match-full-lines --allow-empty\n\n{}// CHECK-NOT: {{{{[0-9]}}}}\n",
                opt(&subject.all_flags),
                libraries.join(","),
                checks(&expected.join("\n"))
            )
        }
        Evidence::Flag { op, flag, count } => format!(
            "{} | not FileCheck %s\n\n// The output must not have all of these, since one promise is false:\n\
             // CHECK-COUNT-{count}: {op}{{{{.*}}}}{flag}\n",
            opt(&subject.flags)
        ),
        Evidence::Ir(faulty) => format!(
            "{} | not FileCheck %s\n\n// The output must not be this, which is wrong:\n{}",
            opt(&subject.flags),
            checks(faulty)
        ),
    };
    // lit and FileCheck find their directives anywhere, even in a string or a symbol's name.
    let inert = |text: String, directive: &str| {
        text.replace(directive, &format!("\\{:02X}{}", directive.as_bytes()[0], &directive[1..]))
    };
    format!("{header}\n{}", ["RUN:", "DEFINE:", "CHECK"].into_iter().fold(subject.program.into(), inert))
}

/// A line that holds a directive is only counted.
fn checks(text: &str) -> String {
    let check = |(index, line): (usize, &str)| {
        let next = if index == 0 { "" } else { "-NEXT" };
        match ["RUN:", "DEFINE:"].iter().any(|directive| line.contains(directive)) {
            true => format!("// CHECK{next}: {{{{.+}}}}\n"),
            false if line.contains(['{', '[']) => format!("// CHECK{next}{{LITERAL}}: {}\n", line.trim()),
            false => format!("// CHECK{next}: {}\n", line.trim()),
        }
    };
    text.lines().filter(|line| !line.trim().is_empty()).enumerate().map(check).collect()
}

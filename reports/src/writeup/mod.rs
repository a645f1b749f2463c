//! What a maintainer gets: a script and a lit test that need only the stock tools, and a draft of the report.

mod evidence;
mod issue;
mod lit;
mod script;

use crate::{Case, Files, Finding};
use plumb_check::Fault;
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Toolchain, default_lowering};
use plumb_oracle::Number;

/// A program, and what is known of it.
pub(crate) struct Subject<'a> {
    finding: &'a Finding,
    fault: &'a Fault,
    toolchain: &'a Toolchain,
    module: &'a Module,
    /// What the stock tools are given: the source, or what a compiler that is not to be had made of it.
    program: &'a str,
    passes: &'a Pipeline,
    /// Those passes, and the ones that finish the lowering.
    all_passes: Pipeline,
    expected: Option<&'a [Number]>,
    before: Option<&'a str>,
    after: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn new(
        finding: &'a Finding,
        case: &'a Case,
        [before, after]: &'a [Option<String>; 2],
        toolchain: &'a Toolchain,
    ) -> Self {
        let Case { fault, module, passes, expected, .. } = case;
        // The lowering must also take what the pass will make once it is fixed, which may be what it was given.
        let sides: Vec<Module> =
            [&fault.before, &fault.after].into_iter().flatten().filter_map(|ir| plumb_ir::read(ir).ok()).collect();
        let completion = default_lowering(&if sides.is_empty() || passes.0.is_empty() && !fault.is_elsewhere() {
            vec![module]
        } else {
            sides.iter().collect()
        });
        let program = after.as_deref().filter(|_| fault.is_elsewhere()).unwrap_or(&case.program);
        let all_passes = Pipeline([passes.0.clone(), completion].concat());
        Self {
            finding,
            fault,
            toolchain,
            module,
            program,
            passes,
            all_passes,
            expected: expected.as_deref(),
            before: before.as_deref(),
            after: after.as_deref(),
        }
    }

    /// Such as `mlir-opt`.
    fn opt_name(&self) -> String {
        self.toolchain
            .opt()
            .and_then(std::path::Path::file_name)
            .map_or_else(|| "mlir-opt".into(), |name| name.to_string_lossy().into())
    }

    /// Those that make it run these passes, quoted for a shell.
    fn arguments(&self, passes: &Pipeline) -> String {
        self.toolchain
            .plugin_flags()
            .iter()
            .chain(&passes.arguments())
            .map(|argument| quoted(argument))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The runner's libraries that the program calls into.
    fn libraries(&self) -> &'static [&'static str] {
        &["mlir_c_runner_utils", "mlir_runner_utils"][..if self.program.contains("printMemref") { 2 } else { 1 }]
    }
}

/// `reproduce.sh`, `test.mlir` and `issue.md`. The first two are left out unless the script really shows the fault.
pub(crate) fn files(subject: &Subject) -> Files {
    let shown = evidence::find(subject);
    let mut files = vec![("issue.md", issue::draft(subject, shown.as_ref()))];
    if let Some(evidence) = shown {
        files
            .extend([("reproduce.sh", script::text(subject, &evidence)), ("test.mlir", lit::test(subject, &evidence))]);
    }
    files
}

/// Text from a report stays text: it is only ever put between single quotes.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

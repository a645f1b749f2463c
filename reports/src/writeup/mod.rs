//! What a maintainer gets: a script and a lit test that need only the stock tools, and a draft of the report.

mod evidence;
mod issue;
mod lit;
mod script;

use crate::Finding;
use crate::folder::Texts;
pub(crate) use issue::{code, fenced};
use plumb_check::Tools;
use plumb_diagnose::{Diagnosis, Reproducer};
use plumb_ir::Module;
use plumb_lowering::{Pass, Pipeline, Property, TO_BINARY, Toolchain, default_lowering, for_a_shell, has_kernels};
use plumb_oracle::Number;

/// A program, and what is known of it.
pub(crate) struct Subject<'a> {
    finding: &'a Finding,
    fault: &'a Diagnosis,
    toolchain: &'a Toolchain,
    module: &'a Module,
    /// What the stock tools are given: the source, or what a compiler that is not to be had made of it.
    program: &'a str,
    passes: &'a Pipeline,
    /// The arguments for those passes, quoted for a shell, and for them and the ones that finish the lowering.
    flags: String,
    all_flags: String,
    /// Those that work on an empty module. The interpreter of schedules does not.
    flags_for_nothing: String,
    expected: Option<&'a [Number]>,
    before: Option<&'a str>,
    after: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn new(
        tools: &mut Tools,
        finding: &'a Finding,
        case: &'a Reproducer,
        [before, after]: &'a [Option<String>; 2],
        toolchain: &'a Toolchain,
    ) -> Self {
        let Reproducer { diagnosis: fault, module, passes, expected, .. } = case;
        // The lowering must also take what the pass will make once it is fixed, which may be what it was given.
        let sides: Vec<&Module> =
            [&fault.before, &fault.after].into_iter().flatten().filter_map(|ir| ir.module().ok()).collect();
        let sides = if sides.is_empty() || passes.0.is_empty() && !fault.is_external() { vec![module] } else { sides };
        let meant: Vec<_> = sides.into_iter().map(|side| tools.meaning.of_module(side)).collect();
        let lowering = default_lowering(&meant.iter().map(|side| &**side).collect::<Vec<_>>());
        let completion = [tools.meaning.terms.reference.clone(), lowering].concat();
        let program = after.as_deref().filter(|_| fault.is_external()).unwrap_or(&case.program);
        let mut shown = passes.0.clone();
        if has_kernels(module) && !fault.is_in_a_pass() {
            shown.clone_from(&fault.passes.0);
            shown.extend((fault.pass.as_deref() == Some(TO_BINARY)).then(|| Pass::new(TO_BINARY, "format=isa")));
        }
        let for_nothing = shown.iter().filter(|pass| !pass.has(Property::NeedsSchedule)).cloned().collect();
        let [flags, all_flags, flags_for_nothing] = [shown, [passes.0.clone(), completion].concat(), for_nothing]
            .map(|passes| for_a_shell(&toolchain.opt_arguments(&mut *tools.compiler, &passes)));
        Self {
            finding,
            fault,
            toolchain,
            module,
            program,
            passes,
            flags,
            all_flags,
            flags_for_nothing,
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

    /// The runner's libraries that the program calls into.
    fn libraries(&self) -> &'static [&'static str] {
        &["mlir_c_runner_utils", "mlir_runner_utils"][..if self.program.contains("printMemref") { 2 } else { 1 }]
    }
}

/// `reproduce.sh`, `test.mlir` and `issue.md`. The first two are left out unless the script really shows the fault.
pub(crate) fn files(subject: &Subject) -> Texts {
    let shown = match plumb_sandbox::scratch_folder() {
        Ok(_) => evidence::find(subject),
        Err(error) => {
            tracing::warn!(
                "{} gets no `reproduce.sh` and no `test.mlir`, which cannot be tried: {error}",
                subject.finding.id
            );
            None
        }
    };
    let mut files = vec![("issue.md", issue::draft(subject, shown.as_ref()))];
    if let Some(evidence) = shown {
        files
            .extend([("reproduce.sh", script::text(subject, &evidence)), ("test.mlir", lit::test(subject, &evidence))]);
    }
    files
}

/// Text from a report stays text: it is only ever put between single quotes.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

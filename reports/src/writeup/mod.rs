//! What a maintainer gets: a script, a lit test and a draft of the report. Each comes from a file in `templates/`.

mod builds;
mod documentation;
mod evidence;
mod runner;
mod templates;

use crate::folder::{OtherBuilds, Texts};
use crate::{Finding, title};
use plumb_check::Tools;
use plumb_diagnose::{Diagnosis, Essence, Reproducer};
use plumb_ir::Module;
use plumb_lowering::{Pass, Pipeline, Property, TO_BINARY, Toolchain, default_lowering, for_a_shell, has_kernels};
use plumb_oracle::Number;
pub(crate) use templates::{code, fenced, quoted};

/// A program, and what is known of it.
pub(crate) struct Subject<'a> {
    finding: &'a Finding,
    case: &'a Reproducer,
    fault: &'a Diagnosis,
    toolchain: &'a Toolchain,
    module: &'a Module,
    /// What the stock tools are given: the source, or what a compiler that is not to be had made of it.
    program: &'a str,
    passes: &'a Pipeline,
    /// The arguments for those passes, quoted for a shell.
    flags: String,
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
        let program = after.as_deref().filter(|_| fault.is_external()).unwrap_or(&case.program);
        let mut shown = passes.0.clone();
        if has_kernels(module) && !fault.is_in_a_pass() {
            shown.clone_from(&fault.passes.0);
            shown.extend((fault.pass.as_deref() == Some(TO_BINARY)).then(|| Pass::new(TO_BINARY, "format=isa")));
        }
        let for_nothing: Vec<Pass> = shown.iter().filter(|pass| !pass.has(Property::NeedsSchedule)).cloned().collect();
        Self {
            finding,
            case,
            fault,
            toolchain,
            module,
            program,
            passes,
            flags: flags_for(tools, toolchain, &shown),
            flags_for_nothing: flags_for(tools, toolchain, &for_nothing),
            expected: expected.as_deref(),
            before: before.as_deref(),
            after: after.as_deref(),
        }
    }

    /// The passes that take the program the rest of the way down, and what `also` holds.
    fn completion(&self, tools: &Tools, also: Option<&Module>) -> Vec<Pass> {
        let Self { fault, passes, module, .. } = self;
        // The lowering must also take what the pass will make once it is fixed, which may be what it was given.
        let sides: Vec<&Module> =
            [&fault.before, &fault.after].into_iter().flatten().filter_map(|ir| ir.module().ok()).collect();
        let sides = if sides.is_empty() || passes.0.is_empty() && !fault.is_external() { vec![*module] } else { sides };
        let meant: Vec<_> = sides.into_iter().chain(also).map(|side| tools.meaning.of_module(side)).collect();
        let lowering = default_lowering(&meant.iter().map(|side| &**side).collect::<Vec<_>>());
        [tools.meaning.terms.reference.clone(), lowering].concat()
    }
}

fn flags_for(tools: &mut Tools, toolchain: &Toolchain, passes: &[Pass]) -> String {
    for_a_shell(&toolchain.opt_arguments(&mut *tools.compiler, passes))
}

/// `issue.md`, `reproduce.sh` and `test.mlir`. The last two are left out unless the script really shows the fault.
pub(crate) fn files(tools: &mut Tools, subject: &Subject, other_builds: OtherBuilds) -> Texts {
    let shown = match plumb_sandbox::scratch_folder() {
        Ok(_) => evidence::find(tools, subject),
        Err(error) => {
            tracing::warn!(
                "{} gets no `reproduce.sh` and no `test.mlir`, which cannot be tried: {error}",
                subject.finding.id
            );
            None
        }
    };
    let essence = Essence::of(tools, subject.case);
    let draft = templates::Draft {
        owner: title::owner(subject.fault),
        essence_flags: essence.as_ref().map(|own| flags_for(tools, subject.toolchain, std::slice::from_ref(&own.pass))),
        essence,
        rule: documentation::broken_rule(subject),
        builds: match other_builds {
            OtherBuilds::Asked => builds::others(subject),
            OtherBuilds::LeftAlone => Default::default(),
        },
    };
    let mut files = vec![("issue.md", templates::draft(subject, shown.as_ref(), &draft))];
    if let Some(evidence) = &shown {
        files.push(("reproduce.sh", templates::script(subject, Some(evidence))));
        files.push(("test.mlir", templates::test(subject, evidence)));
    }
    files
}

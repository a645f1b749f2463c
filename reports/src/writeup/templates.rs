//! Filling in the templates. Text from a program or a tool stays text: a template passes it through one of the filters.

use super::Subject;
use super::builds::Builds;
use super::documentation::Rule;
use super::evidence::Evidence;
use minijinja::{Environment, Value, context};
use plumb_check::Verdict;
use plumb_diagnose::{Culprit, Essence, case_text};
use plumb_oracle::Number;
use std::path::Path;
use std::sync::LazyLock;

/// A draft gives so many numbers of an output.
const MOST_NUMBERS: usize = 100;

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.add_filter("quoted", quoted);
    templates.add_filter("code", code);
    templates.add_filter("fenced", |text: &str, language: &str| fenced(language, text).trim_end().to_owned());
    templates.add_filter("for_lit", |flags: &str| flags.replace('%', "%%"));
    templates.add_filter("inert", inert);
    // Leaves one number to a line of what the runner's library prints. The address of a memref is dropped.
    templates.add_global("NUMBERS", "grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf'");
    // The steps from what `mlir-opt` prints to a verdict on its SPIR-V module.
    templates.add_global("TO_SPIRV", "sed -n '/^  spirv.module/,/^  }/p'");
    templates.add_global("SERIALIZE", "--no-implicit-module --serialize-spirv");
    templates.add_global("VALIDATE", "spirv-val --target-env vulkan1.2 -");
    for (name, source) in [
        ("script", include_str!("templates/reproduce.sh.jinja")),
        ("test", include_str!("templates/test.mlir.jinja")),
        ("draft", include_str!("templates/issue.md.jinja")),
    ] {
        templates.add_template(name, source).expect("the templates are well-formed");
    }
    templates
});

/// What only a draft has.
pub(super) struct Draft<'a> {
    pub owner: Option<&'a str>,
    pub essence: Option<Essence>,
    pub essence_flags: Option<String>,
    pub rule: Option<Rule>,
    pub builds: Builds,
}

/// With no evidence, it only prints what the passes make of the program.
pub(super) fn script(subject: &Subject, evidence: Option<&Evidence>) -> String {
    render("script", subject, evidence, context! {})
}

pub(super) fn test(subject: &Subject, evidence: &Evidence) -> String {
    render("test", subject, Some(evidence), context! {})
}

pub(super) fn draft(subject: &Subject, evidence: Option<&Evidence>, draft: &Draft) -> String {
    let Subject { fault, finding, .. } = subject;
    let listed = |numbers: &[Number]| numbers.iter().take(MOST_NUMBERS).map(Number::to_string).collect::<Vec<_>>();
    // A message counts the lines of `reduced.mlir`, which begins with two of its own.
    let case = case_text(subject.passes, subject.expected, subject.program);
    let end_mark =
        (0..).map(|count| format!("EOF{}", "_".repeat(count))).find(|mark| !case.lines().any(|line| line == mark));
    let essence = draft.essence.as_ref().map(|Essence { before, after, call, .. }| {
        context! { before, after, call, flags => draft.essence_flags }
    });
    let own = context! {
        finding,
        owner => draft.owner,
        essence,
        rule => draft.rule,
        builds => draft.builds,
        case => case.trim_end(),
        end_mark,
        expected => subject.expected.map(listed),
        actual => fault.actual.as_deref().map(listed),
        before => subject.before.filter(|&before| before != subject.program),
        after => subject.after,
        version => subject.toolchain.version().to_string(),
        is_external => fault.is_external(),
        is_unjudged => fault.culprit == Culprit::Unjudged,
        is_of_a_test_pass => finding.pass.as_deref().is_some_and(plumb_lowering::is_test_pass),
        is_the_compilers_read => fault.function_with_memory_error().is_some(),
        lacks_a_gpu => plumb_lowering::is_for_a_gpu(subject.module) && finding.verdict.is_silent() && !fault.is_on_device(),
    };
    render("draft", subject, evidence, own)
}

fn render(name: &str, subject: &Subject, evidence: Option<&Evidence>, own: Value) -> String {
    let opt = subject.toolchain.opt();
    let verdict = subject.finding.verdict;
    let all = context! {
        evidence,
        bin => opt.and_then(Path::parent).map(Path::to_string_lossy),
        opt => opt.and_then(Path::file_name).map_or("mlir-opt".into(), |name| name.to_string_lossy()),
        plumb => our_program(),
        program => subject.program,
        flags => subject.flags,
        flags_for_nothing => subject.flags_for_nothing,
        // The runner's libraries that the program calls into.
        libraries => &["mlir_c_runner_utils", "mlir_runner_utils"][..if subject.program.contains("printMemref") { 2 } else { 1 }],
        is_endless => subject.fault.is_endless,
        is_luck => !subject.fault.is_endless && !matches!(verdict, Verdict::WrongResult | Verdict::InvalidIr),
        ..own
    };
    TEMPLATES.get_template(name).and_then(|template| template.render(all)).expect("the templates fit their context")
}

/// By its name if it is on the PATH, or if this process is a fuzz target.
fn our_program() -> String {
    const NAME: &str = "mlir-plumb";
    let own = std::env::current_exe().ok().filter(|own| own.ends_with(NAME) && plumb_sandbox::on_path(NAME).is_none());
    own.map_or(NAME.into(), |path| path.to_string_lossy().into())
}

/// For a shell. A word that needs no quotes gets none.
pub(crate) fn quoted(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub(crate) fn code(text: &str) -> String {
    format!("`{}`", text.replace(['`', '\n', '\r'], " "))
}

/// A code block that nothing in the text can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

/// lit and FileCheck find their directives anywhere, even in a string or a symbol's name.
fn inert(program: &str) -> String {
    let escape = |text: String, directive: &str| {
        text.replace(directive, &format!("\\{:02X}{}", directive.as_bytes()[0], &directive[1..]))
    };
    ["RUN:", "DEFINE:", "CHECK"].into_iter().fold(program.trim_end().into(), escape)
}

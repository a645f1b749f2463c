//! Asking a toolchain which of the generator's ops and attributes it has.

use crate::{Config, Focus, Lacking, TestCase};
use plumb_ir::{Attr, Block, Module, Op, Type};
use plumb_lowering::{Compiler, Failure, Form, Ir, Offer, Settings, Target, Toolchain, kernel_binaries};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};

/// Nearly all ops and attributes are in this many programs of each dialect or target. The rest are asked for by name.
const SAMPLED_CASES: u64 = 600;
/// An op that is refused for what it is used on is not lacking, so it gets more than one try.
const TRIES: usize = 3;

/// A kernel and a launch. Their generic forms differ between versions of MLIR, so the toolchain is asked to print them.
const KERNELS: &str = "gpu.module @kernels { gpu.func @kernel() kernel { gpu.return } }
func.func @host(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}";

/// See [`Lacking::DROPPING_THE_OUTER`].
const SUBVIEW: &str = "func.func @f(%source: memref<?x?xi8>) {
  %0 = memref.subview %source[0, 0] [1, 1] [1, 1] : memref<?x?xi8> to memref<1xi8, strided<[1]>>
  return
}";

const LOWER_UNPACK: &str = "transform.structured.lower_unpack";

/// See [`Lacking::FOUR_RESULTS`].
const LOWER_UNPACK_WITH_A_COPY: &str = r#"func.func @f(%unpack: !transform.op<"linalg.unpack">) {
  %0:5 = transform.structured.lower_unpack %unpack : (!transform.op<"linalg.unpack">) -> (!transform.op<"tensor.empty">,
    !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">,
    !transform.op<"linalg.copy">)
  return
}"#;

/// An op's name, and one of its attributes or none.
type Word = (String, String);

/// For each word, up to [`TRIES`] samples that have it, smallest first.
type Samples = BTreeMap<Word, Vec<Sample>>;

struct Sample {
    /// How many words the op and the ops in its regions have.
    size: usize,
    /// A module that has only this op, in generic form.
    text: String,
    /// The words of the ops in its regions.
    inner_words: BTreeSet<Word>,
}

impl Sample {
    fn holds(&self, op: &str) -> bool {
        self.inner_words.iter().any(|(inner, _)| inner == op)
    }

    /// If so, that the toolchain refuses the sample says nothing about the op itself.
    fn holds_what_is_lacking(&self, lacking: &Lacking) -> bool {
        self.inner_words.iter().any(|(op, attr)| lacking.has(op, attr))
    }
}

/// How many sampled programs with some op a target's lowering has taken, and how many it has refused for that op.
#[derive(Default)]
struct Tally {
    passed: usize,
    refused: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum VocabularyError {
    #[error(transparent)]
    Compiler(#[from] Failure),
    #[error(
        "this toolchain compiles no kernel for {0}\n  help: it needs the passes and the LLVM backend of that target"
    )]
    Target(Target),
}

/// What to generate for a toolchain. Finding out takes a few seconds, once for each build of it and of this program.
pub fn config_for(
    toolchain: &Toolchain,
    compiler: &mut dyn Compiler,
    focus: &Focus,
) -> Result<Config, VocabularyError> {
    let (offer, lacking) = cached(toolchain, &format!("test passes: {}", focus.test_passes), || {
        let offer = Offer::of(compiler, focus.test_passes);
        let lacking = lacking(compiler, &offer)?;
        Ok((offer, lacking))
    })?;
    let mut config = Config { offer, lacking, ..focus.profile.map_or_else(Config::default, Config::of_profile) };
    let mut targets = Vec::new();
    for &target in &focus.targets {
        targets.push((target, cached(toolchain, &target.to_string(), || unconverted(compiler, &config, target))?));
    }
    if !targets.is_empty() {
        config.targets = targets;
    }
    Ok(Config {
        ops: focus.ops.map_or(config.ops, |ops| Config::with_ops(ops).ops),
        dialects: focus.dialects.clone(),
        ..config
    })
}

/// What `find_out` gives, or gave before. A cache that cannot be read or written only costs time.
fn cached<T: Serialize + DeserializeOwned>(
    toolchain: &Toolchain,
    topic: &str,
    find_out: impl FnOnce() -> Result<T, VocabularyError>,
) -> Result<T, VocabularyError> {
    let Some((path, stamp)) = toolchain.notes(topic) else { return find_out() };
    let stored = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<(String, T)>(&bytes).ok());
    if let Some((_, answer)) = stored.filter(|stored| stored.0 == stamp) {
        return Ok(answer);
    }
    tracing::info!(topic, "asking the toolchain what it has");
    let answer = find_out()?;
    if plumb_sandbox::is_cancelled() {
        return Err(Failure::Unavailable("it was interrupted".into()).into());
    }
    let store = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        std::fs::write(&draft, serde_json::to_vec(&(&stamp, &answer))?)?;
        draft.persist(&path).map_err(|error| error.error)?;
        Ok(())
    };
    if let Err(error) = store() {
        tracing::info!("cannot write {}: {error}", path.display());
    }
    Ok(answer)
}

fn reprinted(compiler: &mut dyn Compiler, text: &str, form: Form) -> Result<Ir, Failure> {
    compiler.compile(&Ir::new(text.into(), "sample"), &[], &Settings { form, ..Settings::default() })
}

/// A function with nothing but this op in it.
fn alone(module: &Module, op: &Op) -> String {
    // A shape of `tosa` cannot be an argument.
    let mut arguments = op.free_values();
    let mut shapes = Vec::new();
    module.walk(&mut |own| {
        if own.name.ends_with("const_shape") && arguments.contains(&own.results[0]) {
            shapes.push(own.clone());
        }
    });
    arguments.retain(|value| shapes.iter().all(|shape| shape.results[0] != *value));
    let ty = Type::function(arguments.iter().map(|&value| module.type_of(value).clone()).collect(), Vec::new());
    let mut ops = shapes;
    ops.push(op.clone());
    if &*op.name != "ub.unreachable" {
        ops.push(Op::new("func.return"));
    }
    let function = Op::new("func.func").with("sym_name", Attr::string("f")).with("function_type", Attr::Type(ty));
    module.with_body(vec![function.with_regions(vec![Block { arguments, ops }.into()])]).to_string()
}

/// Generates programs, and keeps the smallest ops that have each word.
fn samples() -> Samples {
    let around = |dialect: &str| Config { dialects: vec![dialect.into()], ..Config::with_ops(40) };
    let rarer = ["async", "llvm", "ml_program", "quant", "scalable-vector", "shape", "sparse_tensor", "spirv"];
    let rarer = Config { dialects: rarer.map(Into::into).into(), ..Config::with_ops(40) };
    let larger = ["transform", "tosa", "math", "complex", "vector"].map(around);
    let configs: Vec<Config> = larger.into_iter().chain([rarer, Config::default()]).collect();
    let mut samples = Samples::new();
    for number in 0..SAMPLED_CASES {
        for config in &configs {
            add_samples(&mut samples, &TestCase::numbered(0, number, config).program);
        }
    }
    samples.retain(|_, tries| !tries.is_empty());
    samples
}

fn add_samples(samples: &mut Samples, module: &Module) {
    module.walk(&mut |owner| {
        for block in owner.blocks() {
            for (position, op) in block.ops.iter().enumerate() {
                if can_stand_alone(op, position + 1 == block.ops.len()) {
                    add_sample(samples, module, op);
                }
            }
        }
    });
}

/// Terminators and ops that need a certain parent cannot. They are sampled as part of the op around them.
fn can_stand_alone(op: &Op, ends_its_block: bool) -> bool {
    let is_terminator = ends_its_block && op.dialect() != "ub" && !op.name.contains("apply_patterns.");
    let needs_its_parent =
        op.name.contains("parallel_insert") || &*op.name == "linalg.index" || op.name.contains("match.structured.");
    !is_terminator && !needs_its_parent
}

/// Keeps the op for each of its words for which it is among the smallest, unless it refers to a symbol.
fn add_sample(samples: &mut Samples, module: &Module, op: &Op) {
    let mut size = 0;
    op.walk(&mut |inner| size += Lacking::words(inner).count());
    for word in Lacking::words(op) {
        let tries = samples.entry((op.name.to_string(), word.to_owned())).or_default();
        let is_among_the_smallest = tries.len() < TRIES || tries[TRIES - 1].size > size;
        if is_among_the_smallest && op.symbols_named().is_empty() {
            let position = tries.partition_point(|other| other.size <= size);
            tries.insert(position, Sample { size, text: alone(module, op), inner_words: inner_words(op) });
            tries.truncate(TRIES);
        }
    }
}

fn inner_words(op: &Op) -> BTreeSet<Word> {
    let mut words = BTreeSet::new();
    for child in op.blocks().flat_map(|block| &block.ops) {
        child.walk(&mut |inner| words.extend(Lacking::words(inner).map(|word| (inner.name.to_string(), word.into()))));
    }
    words
}

/// Whether the driver does not know a dialect. It then accepts even a made-up op of it, and prints a real one only in
/// generic form.
fn is_unregistered(compiler: &mut dyn Compiler, dialect: &str, op: &str, sample: &str) -> bool {
    reprinted(compiler, &format!("\"{dialect}.no_such_op\"() : () -> ()"), Form::Custom).is_ok()
        && reprinted(compiler, sample, Form::Custom).is_ok_and(|printed| printed.text().contains(&format!("\"{op}\"")))
}

/// The ops and attributes that the generator must not write for this toolchain.
fn lacking(compiler: &mut dyn Compiler, offer: &Offer) -> Result<Lacking, Failure> {
    let mut samples = samples();
    let jobs: Vec<_> = samples.values().map(|tries| (&*tries[0].text, &[][..])).collect();
    compiler.prepare(&jobs, Default::default());
    let mut lacking = known_to_be_lacking(compiler, offer, &samples);
    if reprinted(compiler, SUBVIEW, Form::Generic).is_err() {
        lacking.add("memref.subview".into(), Lacking::DROPPING_THE_OUTER.into());
    }
    if reprinted(compiler, LOWER_UNPACK_WITH_A_COPY, Form::Generic).is_ok() {
        lacking.add(LOWER_UNPACK.into(), Lacking::FOUR_RESULTS.into());
        samples.retain(|(op, _), tries| op != LOWER_UNPACK && !tries.iter().any(|sample| sample.holds(LOWER_UNPACK)));
    }
    add_unknown_rare_ops(&mut lacking, compiler, &samples);
    add_unregistered_dialects(&mut lacking, compiler, &samples);
    add_refused_words(&mut lacking, compiler, &samples)?;
    Ok(lacking)
}

/// Tries the samples from the inside out, so that an op is not taken to be lacking for what is in its regions.
fn add_refused_words(lacking: &mut Lacking, compiler: &mut dyn Compiler, samples: &Samples) -> Result<(), Failure> {
    let mut words: Vec<_> = samples.iter().filter(|((op, _), _)| op != "linalg.map").collect();
    words.sort_by_key(|(_, tries)| (!tries[0].inner_words.is_empty(), tries[0].size));
    for (word @ (op, attr), tries) in words {
        if lacking.has(op, "") {
            continue;
        }
        let telling: Vec<&Sample> = tries.iter().filter(|sample| !sample.holds_what_is_lacking(lacking)).collect();
        let is_lacking = match telling[..] {
            [] => attr.is_empty() && is_unknown(compiler, op),
            _ => !survives_reprinting(compiler, word, &telling)?,
        };
        if is_lacking {
            lacking.add(op.clone(), attr.clone());
        }
    }
    Ok(())
}

/// Asks for an op by name. It uses the custom form, since some versions accept an unknown op in generic form.
fn is_unknown(compiler: &mut dyn Compiler, op: &str) -> bool {
    reprinted(compiler, op, Form::Generic).is_err_and(|refusal| refusal.is_about_an_unknown_op())
}

/// What follows from the toolchain's version and from the passes that it has.
fn known_to_be_lacking(compiler: &mut dyn Compiler, offer: &Offer, samples: &Samples) -> Lacking {
    let mut lacking = Lacking::default();
    for &op in compiler.version().ops_without_a_lowering() {
        lacking.add(op.into(), String::new());
    }
    for (op, _) in samples.keys().filter(|(op, _)| offer.lacks_the_lowering_of(op)) {
        lacking.add(op.clone(), String::new());
    }
    if !offer.lowers_byte_floats() {
        lacking.add("arith.extf".into(), Lacking::FROM_EIGHT_BITS.into());
    }
    if !compiler.version().gives_map_its_output() {
        lacking.add("linalg.map".into(), Lacking::OUTPUT_ARGUMENT.into());
    }
    if !compiler.version().sorts_atomic_kinds() {
        lacking.add("memref.atomic_rmw".into(), "sorted kinds".into());
    }
    lacking
}

/// Asks by name for the rare ops of which there is no sample.
fn add_unknown_rare_ops(lacking: &mut Lacking, compiler: &mut dyn Compiler, samples: &Samples) {
    let rare_ops = crate::schedule::rare_ops().into_iter().chain(crate::recipes::linalg::named_ops());
    for op in rare_ops.filter(|op| !samples.contains_key(&(op.clone(), String::new()))) {
        if is_unknown(compiler, &op) {
            lacking.add(op, String::new());
        }
    }
}

fn add_unregistered_dialects(lacking: &mut Lacking, compiler: &mut dyn Compiler, samples: &Samples) {
    let dialects: BTreeSet<&str> = samples.keys().filter_map(|(op, _)| op.split('.').next()).collect();
    for dialect in dialects {
        let mut ops = samples.iter().filter(|((op, _), _)| op.split('.').next() == Some(dialect)).peekable();
        if ops.peek().is_some_and(|((op, _), tries)| is_unregistered(compiler, dialect, op, &tries[0].text)) {
            for ((op, _), _) in ops {
                lacking.add(op.clone(), String::new());
            }
        }
    }
}

/// Whether some sample verifies, and the first that does still has the attribute. The parser silently drops an
/// attribute that it does not know.
fn survives_reprinting(compiler: &mut dyn Compiler, (op, attr): &Word, tries: &[&Sample]) -> Result<bool, Failure> {
    let quoted = format!("\"{op}\"");
    for sample in tries {
        match reprinted(compiler, &sample.text, Form::Generic) {
            Ok(printed) => return Ok(printed.text().lines().any(|line| line.contains(&quoted) && line.contains(attr))),
            Err(failure @ Failure::Unavailable(_)) => return Err(failure),
            Err(_) => {}
        }
    }
    Ok(false)
}

/// The ops of kernels that the target's lowering does not take: those that it refuses more often than it lets pass.
///
/// An op passes too if it is folded away, so one success says little.
fn unconverted(compiler: &mut dyn Compiler, config: &Config, target: Target) -> Result<Lacking, VocabularyError> {
    let mut lacking = Lacking::default();
    if target == Target::Cpu {
        return Ok(lacking);
    }
    if let Ok(Ok(forms)) = reprinted(compiler, KERNELS, Form::Generic).as_ref().map(Ir::module) {
        lacking.learn_forms(forms);
    }
    let mut tallies = BTreeMap::<String, Tally>::new();
    for number in 0..SAMPLED_CASES {
        let config = Config { targets: vec![(target, lacking.clone())], ..config.clone() };
        let case = TestCase::numbered(0, number, &config);
        let mut names = BTreeSet::new();
        case.program.walk(&mut |op| {
            names.insert(op.name.to_string());
        });
        let is_settled = |name: &String| tallies.get(name).is_some_and(|tally| tally.passed > tally.refused + 1);
        if names.iter().all(is_settled) {
            continue;
        }
        let text = case.program.to_string();
        let lowered = compiler.compile(&Ir::new(text.clone(), "sample"), &case.plan.lowering, &Settings::default());
        let binaries =
            lowered.and_then(|lowered| kernel_binaries(compiler, lowered.module().unwrap_or(&Module::default())));
        match binaries {
            Ok(_) => {
                for name in names {
                    tallies.entry(name).or_default().passed += 1;
                }
            }
            Err(Failure::Refused(complaint) | Failure::Unreadable(complaint)) => {
                let Some(name) = refused_op(&complaint, &text, &names) else { continue };
                let tally = tallies.entry(name.into()).or_default();
                tally.refused += 1;
                if tally.refused >= TRIES && tally.refused > tally.passed {
                    lacking.add(name.into(), String::new());
                }
            }
            Err(failure @ Failure::Unavailable(_)) => return Err(failure.into()),
            Err(_) => {}
        }
    }
    if tallies.values().all(|tally| tally.passed == 0) {
        return Err(VocabularyError::Target(target));
    }
    Ok(lacking)
}

/// The first of `names` that occurs in a diagnostic, or else on the line of the program that it points to.
fn refused_op<'t>(complaint: &'t str, program: &'t str, names: &BTreeSet<String>) -> Option<&'t str> {
    let line = line_pointed_to(complaint, program).unwrap_or_default();
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"._".contains(c);
    complaint.split(is_separator).chain(line.split(is_separator)).find(|&word| names.contains(word))
}

/// For a diagnostic that starts with a location such as `sample:12:5`.
fn line_pointed_to<'t>(complaint: &str, program: &'t str) -> Option<&'t str> {
    let number: usize = complaint.strip_prefix("sample:")?.split(':').next()?.parse().ok()?;
    program.lines().nth(number.checked_sub(1)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_op_is_asked_for_by_name() {
        let mut compiler = Toolchain::locate(None).unwrap().compiler(None).unwrap();
        for op in crate::recipes::linalg::named_ops() {
            assert!(!is_unknown(&mut *compiler, &op), "{op}");
        }
        assert!(is_unknown(&mut *compiler, "linalg.no_such_op"));
        assert!(is_unknown(&mut *compiler, "no_such_dialect.op"));
    }
}

//! Asking a toolchain which of the generator's ops and attributes it has.

use crate::{Config, Focus, Lacking, TestCase};
use plumb_ir::{Attr, Block, Module, Op, Type};
use plumb_lowering::{Compiler, Failure, Form, Ir, Offer, Settings, Target, Toolchain, kernel_binaries};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};

/// Even the rarest ops and attributes are in several of this many programs of each dialect or target.
const SAMPLED_CASES: u64 = 600;
/// An op that is refused for what it is used on is not lacking, so it gets more than one try.
const TRIES: usize = 3;

/// Its generic form differs from version to version.
const KERNELS: &str = "gpu.module @kernels { gpu.func @kernel() kernel { gpu.return } }
func.func @host(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}";

/// An op's name, and one of its attributes or none.
type Word = (String, String);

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
        draft.persist(&path).map(drop).map_err(|error| error.error)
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
    let (mut arguments, mut shapes) = (op.free_values(), Vec::new());
    module.walk(&mut |own| {
        shapes.extend((own.name.ends_with("const_shape") && arguments.contains(&own.results[0])).then(|| own.clone()))
    });
    arguments.retain(|value| shapes.iter().all(|shape| shape.results[0] != *value));
    let ty = Type::function(arguments.iter().map(|&value| module.type_of(value).clone()).collect(), Vec::new());
    let ops = shapes
        .into_iter()
        .chain([op.clone()])
        .chain((op.name.as_ref() != "ub.unreachable").then(|| Op::new("func.return")))
        .collect();
    let function = Op::new("func.func").with("sym_name", Attr::string("f")).with("function_type", Attr::Type(ty));
    module.with_body(vec![function.with_regions(vec![Block { arguments, ops }.into()])]).to_string()
}

/// For each word, the ops that have it and the fewest other words.
fn samples() -> BTreeMap<Word, Vec<(usize, String)>> {
    let mut samples = BTreeMap::<Word, Vec<(usize, String)>>::new();
    let around = |dialect: &str| Config { dialects: vec![dialect.into()], ..Config::with_ops(40) };
    let rarer = ["async", "llvm", "ml_program", "quant", "scalable-vector", "shape", "sparse_tensor", "spirv"];
    let rarer = Config { dialects: rarer.map(Into::into).into(), ..Config::with_ops(40) };
    let larger = ["transform", "tosa", "math", "complex", "vector"].map(around);
    let configs: Vec<Config> = larger.into_iter().chain([rarer, Config::default()]).collect();
    for (number, config) in (0..SAMPLED_CASES).flat_map(|number| configs.iter().map(move |config| (number, config))) {
        let module = TestCase::numbered(0, number, config).program;
        module.walk(&mut |owner| {
            // Terminators and the users of symbols cannot stand alone. The ops around them stand for them.
            let ops = owner.blocks().flat_map(|block| {
                block.ops.iter().map(move |op| (op, block.ops.last().is_some_and(|last| std::ptr::eq(last, op))))
            });
            for (op, _) in ops.filter(|(op, is_last)| {
                (!is_last || op.dialect() == "ub" || op.name.contains("apply_patterns."))
                    && !op.name.contains("parallel_insert")
                    && &*op.name != "linalg.index"
                    && !op.name.contains("match.structured.")
            }) {
                let words = Lacking::words(op).map(|word| (op.name.to_string(), word.to_owned()));
                let mut size = 0_usize;
                op.walk(&mut |inner| size += Lacking::words(inner).count());
                for word in words.collect::<Vec<_>>() {
                    let tries = samples.entry(word).or_default();
                    if (tries.len() < TRIES || tries[TRIES - 1].0 > size) && op.symbols_named().is_empty() {
                        tries.insert(tries.partition_point(|other| other.0 <= size), (size, alone(&module, op)));
                        tries.truncate(TRIES);
                    }
                }
            }
        });
    }
    samples.retain(|_, tries| !tries.is_empty());
    samples
}

/// A driver lets the ops of a dialect that it does not know pass. It then takes any op of it, and has no syntax for one.
fn is_unregistered(compiler: &mut dyn Compiler, dialect: &str, op: &str, sample: &str) -> bool {
    reprinted(compiler, &format!("\"{dialect}.no_such_op\"() : () -> ()"), Form::Custom).is_ok()
        && reprinted(compiler, sample, Form::Custom).is_ok_and(|printed| printed.text().contains(&format!("\"{op}\"")))
}

/// An op is lacking if it never verifies, and an attribute also if it is dropped, which the parser does in silence.
fn lacking(compiler: &mut dyn Compiler, offer: &Offer) -> Result<Lacking, Failure> {
    let samples = samples();
    compiler.prepare(&samples.values().map(|tries| (&*tries[0].1, &[][..])).collect::<Vec<_>>(), Default::default());
    let mut lacking = Lacking::default();
    compiler.version().ops_without_a_lowering().iter().for_each(|&op| lacking.add(op.into(), String::new()));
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
    for op in crate::schedule::rare_ops().into_iter().filter(|op| !samples.contains_key(&(op.clone(), String::new()))) {
        let answer = reprinted(compiler, &format!("\"{op}\"() : () -> ()"), Form::Generic);
        if answer.is_err_and(|refusal| refusal.to_string().contains("unregistered operation")) {
            lacking.add(op, String::new());
        }
    }
    let dialects: BTreeSet<&str> = samples.keys().filter_map(|(op, _)| op.split('.').next()).collect();
    for dialect in dialects {
        let mut ops = samples.iter().filter(|((op, _), _)| op.split('.').next() == Some(dialect)).peekable();
        if ops.peek().is_some_and(|((op, _), tries)| is_unregistered(compiler, dialect, op, &tries[0].1)) {
            ops.for_each(|((op, _), _)| lacking.add(op.clone(), String::new()));
        }
    }
    for ((op, attr), tries) in samples.into_iter().filter(|((op, _), _)| op != "linalg.map") {
        let mut is_kept = lacking.has(&op, "");
        for (_, text) in tries.iter().filter(|_| !lacking.has(&op, "")) {
            match reprinted(compiler, text, Form::Generic) {
                Err(failure @ Failure::Unavailable(_)) => return Err(failure),
                Err(_) => continue,
                Ok(printed) => {
                    let mut lines = printed.text().lines().filter(|line| line.contains(&format!("\"{op}\"")));
                    is_kept = lines.any(|line| line.contains(&attr));
                    break;
                }
            }
        }
        if !is_kept {
            lacking.add(op, attr);
        }
    }
    Ok(lacking)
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
    let mut tallies = BTreeMap::<String, [usize; 2]>::new();
    for number in 0..SAMPLED_CASES {
        let case =
            TestCase::numbered(0, number, &Config { targets: vec![(target, lacking.clone())], ..config.clone() });
        let mut names = BTreeSet::new();
        case.program.walk(&mut |op| _ = names.insert(op.name.to_string()));
        if names.iter().all(|name| tallies.get(name).is_some_and(|[passed, refused]| *passed > refused + 1)) {
            continue;
        }
        let text = case.program.to_string();
        let lowered = compiler.compile(&Ir::new(text.clone(), "sample"), &case.plan.lowering, &Settings::default());
        let complaint = match lowered
            .and_then(|lowered| kernel_binaries(compiler, lowered.module().unwrap_or(&Module::default())))
        {
            Ok(_) => {
                names.into_iter().for_each(|name| tallies.entry(name).or_default()[0] += 1);
                continue;
            }
            Err(failure @ Failure::Unavailable(_)) => return Err(failure.into()),
            Err(Failure::Refused(complaint) | Failure::Unreadable(complaint)) => complaint,
            Err(_) => continue,
        };
        // It names the op, or else its line.
        let line = complaint
            .strip_prefix("sample:")
            .and_then(|rest| text.lines().nth(rest.split(':').next()?.parse::<usize>().ok()?.checked_sub(1)?));
        let mut words = [&*complaint, line.unwrap_or_default()]
            .into_iter()
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)));
        if let Some(name) = words.find(|&word| names.contains(word)) {
            let [passed, refused] = tallies.entry(name.into()).or_default();
            *refused += 1;
            if *refused >= TRIES && *refused > *passed {
                lacking.add(name.into(), String::new());
            }
        }
    }
    if tallies.values().all(|tally| tally[0] == 0) {
        return Err(VocabularyError::Target(target));
    }
    Ok(lacking)
}

//! Programs to time, with the passes to take them through.

use crate::{Build, Error};
use plumb_audit::descriptors;
use plumb_check::default_route;
use plumb_generator::caller::ENTRY;
use plumb_generator::{Config, Focus, TestCase};
use plumb_ir::{Module, Op};
use plumb_lowering::{Cost, Pass, Pipeline, Platform, Property, Target, custom_syntax};
use std::collections::BTreeSet;

pub const WORKLOADS: [&str; 7] = ["views", "loops", "linalg", "nvvm", "rocdl", "spirv", DESCRIPTORS];
pub(crate) const DESCRIPTORS: &str = "descriptors";

const CODE_GENERATION: &str = "code generation";

/// A generated workload has this many programs of about this many ops, out of at most so many that are tried.
const PROGRAMS: usize = 20;
const OPS: usize = 50;
const TRIED: u64 = 400;

pub struct Workload {
    pub name: String,
    pub(crate) programs: Vec<Module>,
    /// The programs as the compiler gets them.
    pub(crate) texts: Vec<String>,
    pub(crate) passes: Pipeline,
    /// Whether the passes end in the `llvm` dialect.
    translates: bool,
}

/// What the programs of a generated workload are about. `None` for descriptors, which the audit writes.
pub(crate) fn focus(name: &str) -> Option<Focus> {
    let around = |dialect: &str| Some(Focus { dialects: vec![dialect.into()], ..Focus::on(Target::Cpu) });
    match name {
        "views" => around("memref"),
        "loops" => around("scf"),
        "linalg" => around("linalg"),
        _ => name.parse().ok().map(Focus::on),
    }
}

/// The generator's config, limited to what all of these toolchains have.
pub(crate) fn shared_config(builds: &mut [Build], focus: &Focus) -> Result<Config, Error> {
    let configs = builds.iter_mut().map(|build| build.config(focus)).collect::<Result<Vec<_>, _>>()?;
    Ok(configs.into_iter().reduce(|both, other| both.and(&other)).unwrap_or_default())
}

impl Workload {
    /// One of [`WORKLOADS`], with the programs that each of the compilers takes through the passes.
    pub fn generated(name: &str, passes: Option<&Pipeline>, builds: &mut [Build]) -> Result<Self, Error> {
        let Some(focus) = focus(name) else {
            let texts = descriptors::samples(PROGRAMS);
            let programs =
                texts.iter().map(|text| builds[0].tools.read(text.as_bytes(), name)).collect::<Result<_, _>>();
            let programs = programs.map_err(|error| plumb_audit::Error::NoDescriptors(error.to_string()))?;
            return Self::of(name, programs, Some(passes.unwrap_or(&descriptors::passes())), PROGRAMS, builds);
        };
        let target = focus.targets[0];
        let config = shared_config(builds, &Focus { ops: Some(OPS), ..focus })?;
        let cases = (0..TRIED).map(|number| TestCase::numbered(0, number, &config));
        // One pipeline must suit them all, so they are for one chip, and their loops are mapped already.
        let suits = |case: &TestCase| {
            case.platform == Some(Platform::numbered(target, 0))
                && (target == Target::Cpu || plumb_lowering::has_kernels(&case.program))
        };
        builds[0].tools.target = Some(target);
        // There are spare candidates, since some will not get through the passes.
        let programs = cases.filter(suits).map(|case| case.program).take(3 * PROGRAMS).collect();
        let workload = Self::of(name, programs, passes, PROGRAMS, builds);
        builds[0].tools.target = None;
        workload
    }

    /// The first `most` programs that each of the compilers takes through the passes. By default those canonicalize,
    /// lower, and compile any kernels.
    pub fn of(
        name: &str,
        candidates: Vec<Module>,
        passes: Option<&Pipeline>,
        most: usize,
        builds: &mut [Build],
    ) -> Result<Self, Error> {
        let passes = passes.cloned().unwrap_or_else(|| default_passes(&mut builds[0], &candidates));
        for build in builds.iter_mut() {
            build.tools.validate(&passes.0)?;
        }
        let is_lowering = passes.0.iter().any(|pass| pass.has(Property::TargetsLlvm));
        // A limit means that the programs are generated, so that another can take the place of one that is dropped.
        let has_spares = most < usize::MAX;
        let mut programs = Vec::new();
        let mut texts = Vec::new();
        let mut translates = true;
        let mut obstacle = None;
        for program in candidates {
            if programs.len() == most {
                break;
            }
            let text = as_users_write(&mut builds[0], &program);
            if let Err(error) = compile_in_each(builds, &text, &passes, false) {
                obstacle.get_or_insert(error.to_string());
                continue;
            }
            // Some libraries crash on a module that they cannot translate, so only what looks lowered is tried.
            let should_translate = is_lowering && translates;
            let is_translated = should_translate && compile_in_each(builds, &text, &passes, true).is_ok();
            let is_half_lowered = should_translate && !is_translated;
            if is_half_lowered && has_spares && !programs.is_empty() {
                continue;
            }
            translates = is_translated;
            programs.push(program);
            texts.push(text);
        }
        if programs.is_empty() {
            return Err(Error::NoWorkload(name.into(), obstacle.unwrap_or_else(|| "it has no program".into())));
        }
        Ok(Self { name: name.into(), programs, texts, passes, translates })
    }

    pub fn ops(&self) -> usize {
        self.programs.iter().map(Module::op_count).sum()
    }

    pub fn count(&self) -> usize {
        self.programs.len()
    }

    /// The texts to time. Where each costs a process or a dump of callgrind's, the programs go into one module.
    pub fn pieces(&self, build: &mut Build, are_costly: bool) -> Vec<String> {
        let is_joined = (are_costly || build.tools.compiler.batch_size() > 1) && self.programs.len() > 1;
        if is_joined { vec![self.grown(build, self.ops()).1] } else { self.texts.clone() }
    }

    /// Joins copies of the programs into one module of about `ops` ops. Returns its number of ops and its text.
    pub(crate) fn grown(&self, build: &mut Build, ops: usize) -> (usize, String) {
        let mut count = 0;
        let mut copies = Vec::new();
        for program in self.programs.iter().cycle() {
            if count >= ops {
                break;
            }
            count += program.op_count().max(1);
            copies.push(program);
        }
        let module = joined(copies.into_iter());
        (module.op_count(), as_users_write(build, &module))
    }

    /// Takes these texts through the passes, the translation and code generation.
    pub fn cost(&self, build: &mut Build, texts: &[String]) -> Result<Cost, Error> {
        let mut all = Cost::default();
        for text in texts {
            let cost = self.measure(build, text)?;
            all.add_all(&cost);
            if let Some(seconds) = cost.llvm_ir.and_then(|ir| build.code_generation(&ir)) {
                all.add(CODE_GENERATION, seconds);
            }
        }
        Ok(all)
    }

    /// Takes a text through the passes and the translation.
    pub(crate) fn measure(&self, build: &mut Build, text: &str) -> Result<Cost, Error> {
        build.measure(text, &self.passes.0, self.translates)
    }
}

/// Fails unless each build takes the text through the passes and, if asked, the translation.
fn compile_in_each(builds: &mut [Build], text: &str, passes: &Pipeline, translates: bool) -> Result<(), Error> {
    for build in builds {
        build.measure(text, &passes.0, translates)?;
    }
    Ok(())
}

fn default_passes(build: &mut Build, programs: &[Module]) -> Pipeline {
    let all = joined(programs.iter());
    let lowering = default_route(&mut *build.tools.compiler, &all, &Platform::of(&all, &[], build.tools.target));
    let mut passes = vec![Pass::new("canonicalize", ""), Pass::new("cse", "")];
    passes.extend(lowering);
    // A kernel for SPIR-V is converted beside its GPU module, where the pass that makes binaries does not look.
    let platform = Platform::of(&all, &passes, None);
    if matches!(platform.target, Target::Nvvm | Target::Rocdl) {
        passes.push(platform.to_binary());
    }
    Pipeline(passes)
}

/// The module in custom syntax, which also differs less between versions.
fn as_users_write(build: &mut Build, module: &Module) -> String {
    let generic = module.to_string();
    custom_syntax(&mut *build.tools.compiler, &generic).unwrap_or(generic)
}

/// Whether it is a `main` of one block that takes and returns nothing.
fn is_plain_entry(op: &Op) -> bool {
    op.blocks().count() == 1 && op.signature().is_some_and(|own| own.inputs.is_empty() && own.results.is_empty())
}

/// One module with the symbols of all. Their entries make one function, so both the module and a block grow.
fn joined<'m>(programs: impl Iterator<Item = &'m Module>) -> Module {
    let is_declaration = |op: &Op| op.attr("function_type").is_some() && !op.defines_function();
    let mut all = Module::default();
    let mut declared = BTreeSet::new();
    let mut entry: Option<Op> = None;
    for (number, program) in programs.enumerate() {
        let mut copy = program.clone();
        let has_entry = program.symbol(ENTRY).is_some_and(is_plain_entry)
            && !program.root().symbols_named().iter().any(|name| &**name == ENTRY);
        for name in program.body().iter().filter(|op| !is_declaration(op)).filter_map(Op::symbol_name) {
            if name != ENTRY || !has_entry {
                copy.rename_symbol(name, &format!("{name}_{number}"));
            }
        }
        // Only the first declaration of each function stays.
        copy.body_mut().retain(|op| !is_declaration(op) || declared.insert(op.symbol_name().map(String::from)));
        let start = all.body().len();
        all.append(copy);
        let own = all.body_mut().extract_if(start.., |op| op.symbol_name() == Some(ENTRY)).next();
        let Some(mut own) = own else { continue };
        match &mut entry {
            Some(entry) => {
                // The new ops take the place of the `return`, and end in their own.
                let ops = &mut entry.regions[0].blocks[0].ops;
                ops.pop();
                ops.append(&mut own.regions[0].blocks[0].ops);
            }
            None => entry = Some(own),
        }
    }
    all.body_mut().extend(entry);
    all
}

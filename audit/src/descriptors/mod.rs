//! `audit descriptors`: the words that AMD's DMA descriptors are lowered to, evaluated in the oracle.

mod form;

use crate::{Audit, Audited, Error};
pub use form::Form;
use form::{BARRIER, Clause, Operand};
use plumb_check::{Depth, Detours, Options, Tools, Verdict};
use plumb_diagnose::{Diagnosis, Effort, Reproducer};
use plumb_generator::TestCase;
use plumb_ir::Module;
use plumb_lowering::{Ir, Pass, Pipeline};
use plumb_oracle::{Sandbox, Scalar, Value};
use plumb_reports::{Finding, Store};
use plumb_sandbox::cpu_time;
use std::sync::Mutex;

/// How many sets of constants each form is lowered with.
const ROUNDS: usize = 4;

/// A descriptor has so many words of 32 bits, in four groups that begin at these words.
const WORD_COUNT: usize = 20;
const GROUP_STARTS: [usize; 4] = [0, 4, 12, 16];

/// The words of a descriptor. One that the hardware does not read may be poison.
type Words = Vec<Option<u32>>;

/// An operand that breaks a rule, the functions that show it, and how.
struct Breach {
    operand: &'static str,
    program: String,
    message: String,
}

impl Audit<'_> {
    /// `progress` is told of each op as it is begun, and of each new finding.
    pub fn descriptors(
        &self,
        ranks: &[usize],
        progress: &(impl Fn(&str, Option<&Finding>) + Sync),
    ) -> Result<Audited, Error> {
        let started = cpu_time();
        let mut tools = Tools::new(self.toolchain)?;
        let passes = passes();
        tools.validate(&passes.0)?;
        let store = Store::open(self.out)?;
        let recorded = Mutex::default();
        let mut audited = Audited::default();
        let has_barrier_type = tools.read(format!("func.func private @f({BARRIER})").as_bytes(), "barrier").is_ok();
        for form in Form::all(ranks, if has_barrier_type { BARRIER } else { "i64" }) {
            progress(form.op(), None);
            let examined = examine(&mut tools, &form, &passes);
            audited.note(form.base_op(), &examined);
            audited.note(form.op(), &examined);
            match &examined {
                Ok(faults) => audited.count(faults),
                Err(_) => audited.counters.count_verdict(Verdict::Declined),
            }
            for fault in examined.unwrap_or_default() {
                self.record(&mut tools, &store, &recorded, fault, progress)?;
            }
        }
        if audited.ops.values().all(Result::is_err)
            && let Some(Err(why)) = audited.ops.values().next()
        {
            return Err(Error::NoDescriptors(why.clone()));
        }
        audited.findings = recorded.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner).findings;
        audited.counters.cpu_seconds = (cpu_time() - started).as_secs_f64();
        Ok(audited)
    }
}

/// The reproducers of a form's faults, or why the toolchain does not take it.
fn examine(tools: &mut Tools, form: &Form, passes: &Pipeline) -> Result<Vec<Reproducer>, String> {
    let operands = form.operands();
    let mut text = form.function("dynamic", None);
    for round in 0..ROUNDS {
        text += &form.function(&format!("constant{round}"), Some(&constants(&operands, round)));
    }
    for &clause in &form.clauses {
        if let Some(smaller) = form.without(clause) {
            text += &smaller.function(&format!("without{clause:?}"), None);
        }
    }
    let source = tools.read(text.as_bytes(), "descriptor").map_err(|error| error.to_string())?;
    let Some(lowered) = tools.compile(&source, &passes.0[0]) else {
        return Ok(vec![failure_to_lower(tools, source, passes)?]);
    };
    let mut breaches = Vec::new();
    for (position, operand) in operands.iter().enumerate() {
        breaches.extend(vary(&lowered, form, &operands, position)?);
        if let Some(clause) = operand.clause {
            breaches.extend(omit(&lowered, form, &operands, clause, operand)?);
        }
    }
    for round in 0..ROUNDS {
        breaches.extend(make_constant(&lowered, form, &operands, round)?);
    }
    let mut faults = Vec::new();
    for Breach { operand, program, message } in breaches {
        let Ok(module) = tools.read(program.as_bytes(), "descriptor") else { continue };
        let message = format!("`{operand}` of `{}`, at rank {}: {message}", form.op(), form.rank);
        faults.push(breach(tools, form, &module, operand, message));
    }
    Ok(faults)
}

/// The fault that keeps the passes from lowering a program, or else what they say in refusing it.
fn failure_to_lower(tools: &mut Tools, source: Module, passes: &Pipeline) -> Result<Reproducer, String> {
    let detours = &Detours::default();
    let options = Options { depth: Depth::Compiler, ..Options::thorough(detours) };
    let case = TestCase::new(source, &passes.0);
    let examination =
        plumb_diagnose::examine(tools, &case, options, Effort::Culprit).map_err(|error| error.to_string())?;
    let fault = examination.diagnoses.first().ok_or_else(|| examination.message())?;
    Ok(Reproducer::unconfirmed(tools, &case.program, fault.clone()))
}

/// The fault of a program whose descriptor breaks the rule of this name.
pub fn breach(tools: &mut Tools, form: &Form, program: &Module, rule: &str, message: String) -> Reproducer {
    let passes = passes();
    let fault = Diagnosis {
        pass: Some(passes.0[0].name.clone()),
        position: 0,
        before: Some(Ir::of(program)),
        after: tools.compile(program, &passes.0[0]).as_ref().map(Ir::of),
        ..Diagnosis::of_audit(form.op(), ["descriptors", rule], &passes, message)
    };
    Reproducer::unconfirmed(tools, program, fault)
}

/// All forms with their barriers left out, since the type of a barrier differs between versions.
pub fn portable_forms() -> Vec<Form> {
    let forms = Form::all(&[1, 2, 3, 4, 5], "");
    forms.into_iter().map(|form| form.without(Clause::Barrier).unwrap_or(form)).collect()
}

/// About `count` functions that each make a descriptor, of all ranks and kinds.
pub fn samples(count: usize) -> Vec<String> {
    let forms = portable_forms();
    forms.iter().step_by(forms.len() / count).map(|form| form.function("dynamic", None)).collect()
}

/// How the words of two builds differ, if they do.
pub fn mismatch(form: &Form, lowered: &[Module; 2]) -> Result<Option<String>, String> {
    for numbers in (0..ROUNDS).map(|round| constants(&form.operands(), round)) {
        let own = words(&lowered[0], "dynamic", &numbers)?;
        let other = words(&lowered[1], "dynamic", &numbers)?;
        if let Some(bit) = differences(&own, &other).next() {
            return Ok(Some(format!(
                "for {numbers:?}, {}, and in the baseline {}",
                word_at(&own, bit),
                word_at(&other, bit)
            )));
        }
    }
    Ok(None)
}

pub fn passes() -> Pipeline {
    Pipeline(vec![Pass::new("convert-amdgpu-to-rocdl", "chipset=gfx1250")])
}

/// A value for each operand. The rounds step evenly from its first value to its last.
fn constants(operands: &[Operand], round: usize) -> Vec<u64> {
    operands.iter().map(|operand| operand.values[(operand.values.len() - 1) * round / (ROUNDS - 1)]).collect()
}

fn first_values(operands: &[Operand]) -> Vec<u64> {
    operands.iter().map(|operand| operand.values[0]).collect()
}

/// Checks that constant operands give the same words as the same numbers at run time.
fn make_constant(lowered: &Module, form: &Form, operands: &[Operand], round: usize) -> Result<Option<Breach>, String> {
    let numbers = constants(operands, round);
    let dynamic = words(lowered, "dynamic", &numbers)?;
    let constant = words(lowered, &format!("constant{round}"), &[])?;
    let Some(bit) = differences(&dynamic, &constant).next() else { return Ok(None) };
    let owner = operands.iter().find(|operand| operand.field.contains(&bit));
    Ok(Some(Breach {
        operand: owner.map_or("operands", |owner| owner.name),
        program: form.function("dynamic", None) + &form.function("constant", Some(&numbers)),
        message: format!(
            "with constants {}, and with the same numbers at run time {}",
            word_at(&constant, bit),
            word_at(&dynamic, bit)
        ),
    }))
}

/// Checks that an operand changes only its own field, and that no two of its values give the same words.
fn vary(lowered: &Module, form: &Form, operands: &[Operand], position: usize) -> Result<Option<Breach>, String> {
    let operand = &operands[position];
    let mut numbers = first_values(operands);
    let mut seen: Vec<(u64, Words)> = Vec::new();
    for &value in &operand.values {
        numbers[position] = value;
        let own = words(lowered, "dynamic", &numbers)?;
        let found = if operand.field.clone().any(|bit| own[bit / 32].is_none()) {
            Some(format!("at {value}, its field is poison"))
        } else if let Some((first, first_words)) = seen.first()
            && let Some(bit) = differences(first_words, &own).find(|bit| !operand.field.contains(bit))
        {
            Some(format!(
                "at {first} {}, and at {value} {}, which differs outside its field",
                word_at(first_words, bit),
                word_at(&own, bit)
            ))
        } else {
            let twin = seen.iter().find(|(_, words)| *words == own);
            twin.map(|(earlier, _)| format!("{earlier} and {value} give the same words"))
        };
        if let Some(message) = found {
            return Ok(Some(Breach { operand: operand.name, program: form.function("dynamic", None), message }));
        }
        seen.push((value, own));
    }
    Ok(None)
}

/// Checks that a clause changes only its own fields and its enable bit, and that giving its default changes nothing.
fn omit(
    lowered: &Module,
    form: &Form,
    operands: &[Operand],
    clause: Clause,
    operand: &Operand,
) -> Result<Option<Breach>, String> {
    let Some(smaller) = form.without(clause) else { return Ok(None) };
    let with = words(lowered, "dynamic", &first_values(operands))?;
    let without = words(lowered, &format!("without{clause:?}"), &first_values(&smaller.operands()))?;
    let is_own = |bit: &usize| {
        let in_field = operands.iter().any(|other| other.clause == Some(clause) && other.field.contains(bit));
        !clause.has_default() && (in_field || clause.enable_bit() == Some(*bit))
    };
    let changed: Vec<usize> = differences(&with, &without).collect();
    let stray_bit = changed.iter().copied().find(|bit| !is_own(bit));
    let stuck_enable_bit = clause.enable_bit().filter(|bit| !changed.contains(bit));
    let wrong = stray_bit.or(stuck_enable_bit);
    // A bit that belongs to an operand which is absent on both sides is that operand's fault.
    let all = Form { clauses: Clause::ALL.into(), ..form.clone() }.operands();
    let is_absent = |other: &&Operand| other.clause.is_some_and(|own| !form.clauses.contains(&own));
    Ok(wrong.map(|bit| Breach {
        operand: all.iter().filter(is_absent).find(|other| other.field.contains(&bit)).unwrap_or(operand).name,
        program: form.function("with", None) + &smaller.function("without", None),
        message: format!(
            "with `{}` at {} {}, and without it {}",
            operand.name,
            operand.values[0],
            word_at(&with, bit),
            word_at(&without, bit)
        ),
    }))
}

/// Runs a lowered function up to the op that takes the descriptor.
fn words(lowered: &Module, function: &str, arguments: &[u64]) -> Result<Words, String> {
    let body = lowered.symbol(function).and_then(|function| function.blocks().next());
    let body = body.ok_or("the pass has removed a function")?;
    let mut sandbox = Sandbox::default();
    for (&id, &number) in body.arguments.iter().zip(arguments) {
        sandbox.set(id, Scalar::Bits(number.into()).into());
    }
    for op in &body.ops {
        if op.name.starts_with("rocdl.tensor.") {
            let mut words = Words::new();
            for &id in &op.operands {
                let Some(Value::Array(group)) = sandbox.get(id) else { continue };
                words.extend(group.elements.iter().map(|word| match word {
                    Scalar::Bits(bits) => Some(bits as u32),
                    _ => None,
                }));
            }
            words.resize(WORD_COUNT, None);
            return Ok(words);
        }
        sandbox.execute(lowered, op).map_err(|stop| stop.to_string())?;
    }
    Err("nothing takes the lowered descriptor".into())
}

/// The bits in which they differ. Poison differs from any number in every bit.
fn differences(first: &Words, second: &Words) -> impl Iterator<Item = usize> {
    let bit_of = |words: &Words, bit: usize| words[bit / 32].map(|word| word >> (bit % 32) & 1);
    (0..32 * first.len()).filter(move |&bit| bit_of(first, bit) != bit_of(second, bit))
}

/// Such as "word 0 of group 1 is 0x00220000".
fn word_at(words: &Words, bit: usize) -> String {
    let index = bit / 32;
    let group = GROUP_STARTS.iter().rposition(|&start| start <= index).unwrap_or_default();
    let value = words[index].map_or_else(|| "poison".into(), |word| format!("{word:#010x}"));
    format!("word {} of group {group} is {value}", index - GROUP_STARTS[group])
}

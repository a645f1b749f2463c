//! Examining a user's function, and showing its fault as a program that the stock tools can run.
//!
//! The function is compiled as it is, and run on all of its inputs. One that shows a fault is then written into a `main`.

use crate::blame::{Effort, blame};
use crate::diagnosis::ARGUMENTS_MAY_ALIAS;
use crate::examine::{Examination, examine};
use crate::reduce::scaled_down;
use plumb_check::{Detours, Doubt, Error, Fault, Observation, Options, Outcome, Reason, Search, Tools, Verdict, check};
use plumb_generator::caller::{self, Functions, Inputs, closed, is_open};
use plumb_generator::{CaseSource, TestCase};
use plumb_lowering::has_kernels;
use plumb_oracle::{Input, Number};
use std::ops::Range;

/// What large sizes are brought down to, in turn. A fault in tiling may need more than one tile.
const SMALL_SIZES: [i64; 3] = [3, 9, 33];

/// What there is to say of one function through one pipeline.
#[derive(Clone)]
pub struct Answer {
    /// With a fault, its entry takes nothing.
    pub case: TestCase,
    pub examination: Examination,
    pub message: String,
    /// On how many inputs something was compared.
    pub inputs: usize,
    /// The numbers that the source and the compiled program show, where they have run.
    pub expected: Option<Vec<Number>>,
    pub actual: Option<Vec<Number>>,
}

impl Answer {
    pub fn new(case: TestCase, examination: Examination) -> Self {
        let Examination { outcome, diagnoses } = &examination;
        // A function that takes arguments shows its results and its buffers too.
        let numbers = |observations: &[Observation]| {
            let of_one = |observation: &Observation| match case.has_arguments() {
                true => observation.numbers().map(|(_, number)| number).collect(),
                false => observation.printed.clone(),
            };
            (!observations.is_empty()).then(|| observations.iter().flat_map(of_one).collect())
        };
        let actual = match diagnoses.first() {
            Some(diagnosis) => diagnosis.actual.clone(),
            None => numbers(&outcome.actual).filter(|_| outcome.actual.iter().all(Observation::has_returned)),
        };
        let expected = numbers(&outcome.expected);
        Self { message: examination.message(), inputs: outcome.judgement().inputs, expected, actual, case, examination }
    }

    pub fn verdict(&self) -> Verdict {
        self.examination.outcome.verdict()
    }
}

/// `name` is what the user calls the function.
pub fn examine_function(
    tools: &mut Tools,
    case: TestCase,
    name: &str,
    search: Search,
    detours: &Detours,
) -> Result<Answer, Error> {
    let answer = examine_as_it_is(
        tools,
        case,
        name,
        Options { goes_beyond_the_oracle: true, search, ..Options::thorough(detours) },
    )?;
    let outcome = &answer.examination.outcome;
    let is_native_fault = outcome.faults.first().is_some_and(is_beyond_the_oracle);
    if !is_native_fault && !matches!(outcome.judgement().reason, Some(Reason::MayBeRounding)) {
        return Ok(answer);
    }
    for least in SMALL_SIZES {
        let Some(small) = on_smaller_shapes(tools, &answer, name, least, detours)? else { continue };
        if !is_native_fault {
            return Ok(Answer { message: format!("with its shapes made smaller, {}", small.message), ..small });
        }
        let message = format!("{}. The oracle confirms it on smaller shapes: {}", outcome.message(), small.message);
        let examination = Examination { outcome: answer.examination.outcome, ..small.examination };
        return Ok(Answer { message, examination, ..small });
    }
    Ok(if is_native_fault { with_a_caller(tools, answer) } else { answer })
}

fn is_beyond_the_oracle(fault: &Fault) -> bool {
    matches!(fault.doubt, Some(Doubt::BeyondTheOracle { .. }))
}

/// The answer for the function with its sizes brought down to about `least`, if it has a fault there, and in the same
/// pass if native code has named one.
fn on_smaller_shapes(
    tools: &mut Tools,
    large: &Answer,
    name: &str,
    least: i64,
    detours: &Detours,
) -> Result<Option<Answer>, Error> {
    let Answer { case, examination, .. } = large;
    let compiled = case.compiled.as_ref().and_then(|compiled| scaled_down(compiled, least));
    let Some(module) = scaled_down(&case.program, least) else { return Ok(None) };
    let verifies = [&module].into_iter().chain(&compiled).all(|module| tools.verify(module).is_ok());
    let Some(function) = module.symbol(&case.entry).filter(|_| verifies) else { return Ok(None) };
    let mut functions = Functions {
        module: &module,
        functions: &[function],
        passes: &case.plan.optimizations,
        compiled: compiled.as_ref(),
        meaning: &tools.meaning,
        inputs: Inputs::Searched(caller::Effort::Full),
    };
    let Some(Ok(small)) = functions.case(0, &mut *tools.compiler) else { return Ok(None) };
    let small = examine_as_it_is(tools, small, name, Options::thorough(detours))?;
    let found = small.examination.diagnoses.first();
    Ok(found
        .is_some_and(|own| own.verdict.is_silent() && examination.diagnoses.iter().all(|large| large.pass == own.pass))
        .then_some(small))
}

/// For a fault that only native code shows, on the only input that it has run.
fn with_a_caller(tools: &Tools, answer: Answer) -> Answer {
    let numbers = |run: &Observation| run.numbers().map(|(_, number)| number).collect();
    let actual = answer.examination.outcome.faults[0].observation.as_ref().map(numbers);
    let closed = is_open(&answer.case).then(|| closed(&answer.case, 0..1, &tools.meaning).ok()).flatten();
    Answer { case: closed.map_or(answer.case, |closed| closed.0), actual, ..answer }
}

fn examine_as_it_is(tools: &mut Tools, case: TestCase, name: &str, options: Options) -> Result<Answer, Error> {
    let tests_the_lowering = case.plan.optimizations.is_empty() || !case.has_arguments();
    let options = Options { reports_own_lowering: tests_the_lowering && case.compiled.is_none(), ..options };
    if !is_open(&case) {
        let examination = examine(tools, &case, options, Effort::Culprit)?;
        return Ok(Answer::new(case, examination));
    }
    // A device repeats the launches of one run.
    let open = (!has_kernels(&case.program)).then(|| check(tools, &case, options)).transpose()?;
    let (mut answer, input) = match open {
        Some(outcome) if outcome.faults.first().is_some_and(is_beyond_the_oracle) => {
            let diagnoses = vec![blame(tools, &case, &outcome.faults[0], Effort::Pass)];
            return Ok(Answer::new(case, Examination { outcome, diagnoses }));
        }
        Some(outcome) if !outcome.faults.is_empty() => shown_by_one_input(tools, &case, options, outcome)?,
        Some(outcome) if !outcome.lost_the_entry() => {
            (Answer::new(case.clone(), Examination { outcome, diagnoses: Vec::new() }), None)
        }
        _ => through_a_caller(tools, &case, options)?,
    };
    if !case.has_arguments() {
        leave_out_right_results(tools, &case, &mut answer);
    } else if answer.verdict() == Verdict::Agree {
        answer.message =
            format!("on {} input{}, {}", answer.inputs, if answer.inputs == 1 { "" } else { "s" }, answer.message);
    } else if let Some((input, diagnosis)) = input.zip(answer.examination.diagnoses.first_mut())
        && diagnosis.verdict.is_silent()
    {
        answer.message = format!("for @{name}({input}), {}", answer.message);
        if input.aliases() {
            diagnosis.disputed.get_or_insert_with(|| ARGUMENTS_MAY_ALIAS.into());
        }
    }
    Ok(answer)
}

/// The answer for some inputs written into a `main`, and how many of them that has room for.
fn examine_closed(
    tools: &mut Tools,
    case: &TestCase,
    inputs: Range<usize>,
    options: Options,
) -> Result<(Answer, usize), Error> {
    let unsupported = |why| {
        let outcome = Outcome::unknown(Reason::NoInput(why));
        Ok((Answer::new(case.clone(), Examination { outcome, diagnoses: Vec::new() }), 0))
    };
    let (program, count) = match closed(case, inputs, &tools.meaning) {
        Ok(closed) => closed,
        Err(why) => return unsupported(why),
    };
    match examine(tools, &program, options, Effort::Culprit) {
        Ok(examination) => Ok((Answer::new(program, examination), count)),
        Err(Error::Source(_)) => unsupported("no caller that verifies can be written for the function".into()),
        Err(error) => Err(error),
    }
}

/// For an open case that has a fault. It gives the input too.
fn shown_by_one_input(
    tools: &mut Tools,
    case: &TestCase,
    options: Options,
    open: Outcome,
) -> Result<(Answer, Option<Input>), Error> {
    let inputs = open.faults[0].reference.inputs.clone();
    let input = inputs.first().cloned();
    let (mut answer, _) = examine_closed(tools, &TestCase { inputs, ..case.clone() }, 0..1, options)?;
    if answer.examination.outcome.faults.is_empty() {
        // A pass that sees the caller may fold the call away. The fault stands all the same.
        let diagnoses = open.faults.iter().map(|fault| blame(tools, case, fault, Effort::Culprit)).collect();
        let shown = Answer::new(case.clone(), Examination { outcome: open, diagnoses });
        answer = Answer { case: answer.case, expected: None, actual: None, ..shown };
    }
    Ok((answer, input))
}

/// For passes that change how a function is called. They get to change its calls too.
fn through_a_caller(tools: &mut Tools, case: &TestCase, options: Options) -> Result<(Answer, Option<Input>), Error> {
    let (mut all, mut count) = examine_closed(tools, case, 0..case.inputs.len(), options)?;
    // One call can leave a global in a state that another is undefined in.
    while all.expected.is_none() && count > 1 {
        (all, count) = examine_closed(tools, case, 0..count / 2, options)?;
    }
    let Some(pass) = all.examination.diagnoses.first().map(|diagnosis| diagnosis.pass.clone()) else {
        return Ok((Answer { inputs: all.inputs * count, ..all }, None));
    };
    let mut inputs = 0..count;
    while inputs.len() > 1 {
        let middle = inputs.start + inputs.len() / 2;
        let has_the_fault = |answer: &Answer| answer.examination.diagnoses.first().is_some_and(|own| own.pass == pass);
        let shown_by = |half: Range<usize>| {
            let (answer, _) = examine_closed(tools, case, half.clone(), options).ok()?;
            has_the_fault(&answer).then_some((answer, half))
        };
        let Some(half) = [inputs.start..middle, middle..inputs.end].into_iter().find_map(shown_by) else { break };
        (all, inputs) = half;
    }
    Ok((all, (inputs.len() == 1).then(|| case.inputs[inputs.start].clone())))
}

/// The results of a function that takes nothing count as output only where they are what is wrong.
fn leave_out_right_results(tools: &Tools, case: &TestCase, answer: &mut Answer) {
    let Ok(source) = plumb_oracle::run(&tools.meaning.of_module(&case.program), &case.entry, Default::default()) else {
        return;
    };
    let printed = source.printed.len();
    let Some(expected) = &mut answer.expected else { return };
    let first_wrong =
        answer.actual.iter().flatten().zip(&*expected).position(|(&actual, expected)| !expected.allows(actual));
    if first_wrong.is_none_or(|position| position < printed) {
        if let Some(actual) = answer.actual.as_mut().filter(|actual| actual.len() == expected.len()) {
            actual.truncate(printed);
        }
        expected.truncate(printed);
    }
}

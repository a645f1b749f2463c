//! Choosing what opaque ops give, so that the source is defined and compiled IR gets the same.

use crate::{Cause, EntryError, Options, Run, Site, Stop};
use plumb_ir::Module;

/// How many seeds for the stand-ins are tried, in search of one with which the source is defined.
const DRAWS: u64 = 16;

/// A source that takes more steps than this is not run again.
const MOST_STEPS: u64 = 10_000;

/// `run_with` runs a module with one draw of stand-ins, and `run_source` its source in the same way.
pub(crate) fn with_stand_ins(
    run_with: impl Fn(u64) -> Run,
    options: Options,
    run_source: impl FnOnce(&Module, Options) -> Result<Run, EntryError>,
) -> Run {
    let mut first = run_with(0);
    let Some(site) = first_stand_in(&first).cloned() else { return first };
    if let Some(source) = options.source {
        let draw = run_source(source, Options { source: None, on_op: None, ..options }).map_or(0, |run| run.draw);
        return if draw == 0 { first } else { run_with(draw) };
    }
    let Some(stop) = first.end.as_ref().err().filter(|stop| stop.is_undefined()) else { return first };
    let mut others = (1..DRAWS).map(run_with).take_while(|run| run.steps <= MOST_STEPS);
    if let Some(defined) = others.find(|run| run.end.is_ok()) {
        return defined;
    }
    // It may be defined with what the op really gives.
    let cause = Cause::Unsupported(format!("what this op gives, and with a stand-in {stop}"));
    first.end = Err(Stop { cause, site: Some(site) });
    first
}

fn first_stand_in(run: &Run) -> Option<&Site> {
    run.opaque.iter().find(|op| op.has_stand_ins).map(|op| &op.site)
}

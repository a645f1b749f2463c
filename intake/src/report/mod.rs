//! A report: its programs, each with the commands that belong to it.

mod listing;
mod markdown;
mod scan;

use crate::context::{Context, OVERHEAD_BYTES};
use crate::error::{Cause, Error};
use crate::file::MlirFile;
use crate::program::{Program, names_passes, weight};
use crate::script::Run;
use crate::text::Excerpt;
use crate::tools;
use listing::{Listing, Role};

const MAX_LINES: usize = 1_000_000;
const MAX_PROGRAMS: usize = 100;

/// Whether a line is one that a report may have and an MLIR file may not.
pub(crate) fn is_markup_or_command(line: &str) -> bool {
    let line = markdown::without_quote_marks(line).trim_start();
    let calls_tool = || line.split(' ').next().is_some_and(|first| tools::named_by(first).is_some());
    line.starts_with("```")
        || line.starts_with("~~~")
        || line.starts_with("$ ")
        || (calls_tool() && scan::is_command(line))
}

pub(crate) fn programs(context: &Context, text: &str) -> Result<Vec<Program>, Error> {
    if text.lines().nth(MAX_LINES).is_some() {
        return Err(context.error(MAX_LINES + 1, Cause::TooMany { what: "lines in a report", limit: MAX_LINES }));
    }
    let contents = scan::scan(context, &markdown::blocks(text))?;
    let inputs = inputs(contents.listings);
    if let Some(extra) = inputs.get(MAX_PROGRAMS) {
        return Err(context.error(extra.line, Cause::TooMany { what: "programs in a report", limit: MAX_PROGRAMS }));
    }
    let (Some(first), Some(last)) = (inputs.first(), inputs.last()) else { return Ok(Vec::new()) };
    // A report puts its commands either before their programs or after them.
    let lines = || contents.runs.iter().filter(|run| names_passes(&run.command)).map(|run| run.line);
    let commands_lead = lines().any(|line| line < first.line) && lines().all(|line| line < last.line);
    let order = if commands_lead { Order::CommandFirst } else { Order::ProgramFirst };
    let runs = share_out(contents.runs, &inputs, order);
    let dumped = share_out(contents.dumped, &inputs, Order::ProgramFirst);
    let unknown = share_out(contents.unknown, &inputs, order);
    let stray_flags = share_out(contents.stray_flags, &inputs, order);

    let mut programs = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let mut file = MlirFile::read(context, Excerpt { line: input.line, text: &input.text })?;
        file.runs.extend(runs[index].iter().cloned());
        // A program with no command shares that of the next or the last one: "both fail with …", "so does this".
        let neighbours = runs[index..].iter().chain(runs[..index].iter().rev());
        for fallback in [&dumped[index], &unknown[index]].into_iter().chain(neighbours) {
            if !file.names_passes() {
                context.spend(input.line, fallback.iter().map(|run| weight(&run.command) + OVERHEAD_BYTES).sum())?;
                file.runs.extend(fallback.iter().cloned());
            }
        }
        file.runs.extend(stray_flags[index].iter().cloned());
        programs.extend(file.programs(context)?);
    }
    Ok(programs)
}

/// All the inputs, or else the first of the next best listings.
fn inputs(mut listings: Vec<Listing>) -> Vec<Listing> {
    let best = listings.iter().map(|listing| listing.role).min().filter(|role| *role != Role::Output);
    listings.retain(|listing| Some(listing.role) == best);
    if best != Some(Role::Input) {
        listings.truncate(1);
    }
    listings
}

#[derive(Clone, Copy)]
enum Order {
    CommandFirst,
    ProgramFirst,
}

/// The runs of each input. A run belongs to the nearest input that has the name of its file, or else to the nearest.
fn share_out(runs: Vec<Run>, inputs: &[Listing], order: Order) -> Vec<Vec<Run>> {
    let mut shares = vec![Vec::new(); inputs.len()];
    let names: Vec<Option<&str>> = inputs.iter().map(|input| input.name.as_deref().map(file_name)).collect();
    for run in runs {
        let nearest = |is_candidate: &dyn Fn(usize) -> bool| {
            let candidates = || (0..inputs.len()).filter(|&index| is_candidate(index));
            let before = candidates().rfind(|&index| inputs[index].line <= run.line);
            let after = candidates().find(|&index| inputs[index].line > run.line);
            match order {
                Order::CommandFirst => after.or(before),
                Order::ProgramFirst => before.or(after),
            }
        };
        let file = run.input.as_deref().map(file_name);
        let named = nearest(&|index| file.is_some() && names[index] == file);
        if let Some(index) = named.or_else(|| nearest(&|_| true)) {
            shares[index].push(run);
        }
    }
    shares
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

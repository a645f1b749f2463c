//! The paragraph of the toolchain's own documentation of an op that a fault goes against.

use super::Subject;
use crate::title::of_its_program;
use plumb_check::Verdict;
use plumb_diagnose::{Circumstance, Culprit};
use plumb_lowering::Toolchain;
use plumb_sandbox::{Limits, run_tool};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A longer paragraph is cut after its last whole sentence within so many characters.
const MOST_CHARACTERS: usize = 700;

#[derive(Serialize)]
pub(super) struct Rule {
    op: String,
    text: String,
}

pub(super) fn broken_rule(subject: &Subject) -> Option<Rule> {
    let fault = Some(subject.fault).filter(|fault| fault.verdict.is_silent())?;
    let promise = fault.broken_promise.as_ref();
    let op = promise.map(|promise| &promise.op).or(fault.op.as_ref())?;
    let mut topics: Vec<String> = promise.iter().map(|promise| promise.flag.to_string()).collect();
    if matches!(fault.culprit, Culprit::Speculated { .. }) {
        topics.push("undefined".into());
    }
    topics.extend(of_its_program(fault).into_iter().filter_map(topic).map(String::from));
    if fault.verdict == Verdict::NewUb {
        topics.extend(["bounds", "undefined", "poison"].map(String::from));
    }
    let paragraphs = description(subject.toolchain, op)?;
    let on = |topic: &String| paragraphs.iter().find(|paragraph| paragraph.to_lowercase().contains(topic));
    // In a pass's own code, the op is mostly just where the fault shows.
    let is_mishandled = !matches!(fault.culprit, Culprit::Pass { .. }) || op.starts_with("transform.");
    let paragraph = topics.iter().find_map(on).or(paragraphs.first().filter(|_| is_mishandled))?;
    let start = format!("{paragraph:.MOST_CHARACTERS$}");
    let text = start.rfind(". ").filter(|_| start.len() < paragraph.len()).map_or(&*start, |end| &start[..=end]);
    Some(Rule { op: op.clone(), text: text.into() })
}

fn topic(circumstance: Circumstance) -> Option<&'static str> {
    Some(match circumstance {
        Circumstance::EmptyLoop => "upper bound",
        Circumstance::NegativeStride => "stride",
        Circumstance::Mask => "mask",
        Circumstance::Permutation => "permutation",
        Circumstance::CarriedValues => "loop-carried",
        Circumstance::DroppedDimension => "rank-reduc",
        Circumstance::Nan => "nan",
        Circumstance::NegativeZero => "-0",
        _ => return None,
    })
}

/// The paragraphs of prose, as `mlir-tblgen` gives them.
fn description(toolchain: &Toolchain, op: &str) -> Option<Vec<String>> {
    let tblgen = toolchain.tool("mlir-tblgen")?;
    let in_file = |file: PathBuf| {
        let mut command = Command::new(&tblgen);
        toolchain.includes().iter().for_each(|folder| _ = command.arg("-I").arg(folder));
        let done = run_tool(command.arg("-gen-op-doc").arg(file), b"", Limits::default(), toolchain.writes()).ok()?;
        let (_, section) = done.stdout.split_once(&format!("### `{op}` "))?;
        Some(prose(section))
    };
    definitions(toolchain, op).into_iter().find_map(in_file).filter(|paragraphs| !paragraphs.is_empty())
}

/// The files that may define an op: those that have its name, and then those of its dialect that include others.
fn definitions(toolchain: &Toolchain, op: &str) -> Vec<PathBuf> {
    let (dialect, name) = match op.split_once('.').unwrap_or_default() {
        ("transform", step) if step.starts_with("structured.") => ("linalg", step),
        ("transform", step) if step.starts_with("loop.") => ("scf", step),
        other => other,
    };
    let folder_name = match dialect {
        "llvm" | "nvvm" | "rocdl" => "llvmir".into(),
        "cf" => "controlflow".into(),
        other => other.replace('_', ""),
    };
    let entries =
        |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect::<Vec<_>>();
    let dialects = toolchain.includes().iter().flat_map(|folder| entries(&folder.join("mlir/Dialect")));
    let own = dialects.filter(|folder| folder.file_name().is_some_and(|own| own.eq_ignore_ascii_case(&folder_name)));
    let folders = own.flat_map(|folder| [folder.join("IR"), folder.join("TransformOps"), folder]);
    let mut files: Vec<PathBuf> = folders
        .flat_map(|folder| entries(&folder))
        .filter(|file| file.extension().is_some_and(|own| own == "td"))
        .collect();
    files.sort();
    let has_the_name =
        |file: &PathBuf| std::fs::read_to_string(file).is_ok_and(|text| text.contains(&format!("\"{name}\"")));
    let (named, others): (Vec<_>, Vec<_>) = files.into_iter().partition(has_the_name);
    let is_whole = |file: &PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        stem == format!("{folder_name}ops") || stem == format!("{folder_name}structuredops")
    };
    named.into_iter().chain(others.into_iter().filter(is_whole)).collect()
}

/// Of an op's section, from the rest of its heading on.
fn prose(section: &str) -> Vec<String> {
    let end = ["\nTraits: ", "\nInterfaces: ", "\n### ", "\n#### Attributes", "\n#### Operands"];
    let end = end.iter().filter_map(|mark| section.find(mark)).min().unwrap_or(section.len());
    let outside_of_code = section[..end].split("```").step_by(2).flat_map(|text| text.split("\n\n")).skip(1);
    let paragraphs = outside_of_code.map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    // The rest are the summary, headings, and what leads up to an example.
    paragraphs.filter(|text| text.split(' ').count() > 4 && !text.starts_with(['_', '#', '|'])).collect()
}

//! The readings that upstream has not accepted, and that show only in how compiled IR stops, or in what a reduced
//! program cannot do without.
//!
//! The oracle notes those that the run of a source relies on.

use crate::cause::program;
use crate::circumstances::{Circumstance, circumstances};
use crate::culprit::Culprit;
use crate::diagnosis::Diagnosis;
use crate::siblings::{family, is_arithmetic};
use plumb_ir::{Attr, Module, Op, Type};
use plumb_lowering::Property;
use plumb_oracle::Stop;

/// `stop` is how the oracle's run of the compiled IR has ended.
pub(crate) fn reading_that_stops(fault: &Diagnosis, stop: &Stop) -> Option<&'static str> {
    if stop.lacks_lanes() && fault.faulty_pass().is_some_and(|pass| pass.has(Property::SharesMatrices)) {
        Some("a part of a subgroup may multiply whole matrices")
    } else if stop.has_unordered_writes() {
        Some("writes that race in `scf.forall` are undefined, and not only unordered")
    } else {
        None
    }
}

/// The fault's program is reduced.
pub(crate) fn reading_behind(fault: &Diagnosis) -> Option<&'static str> {
    let program = program(fault).filter(|_| fault.verdict.is_silent() && fault.culprit != Culprit::Unjudged)?;
    let op = fault.op.as_deref().unwrap_or_default();
    let has = |name: &str| program.has(|op| &*op.name == name);
    // The result of one such op is within its type, whatever the steps that it is lowered to.
    let computes_one_number = is_arithmetic(op) || family(op) == "affine.map";
    if matches!(fault.culprit, Culprit::Speculated { .. }) && op.starts_with("tensor.") {
        Some("a `Pure` op of `tensor` may not be hoisted to where it is out of bounds")
    } else if !fault.is_settled() && has_two_handles_to_a_global(program) {
        Some("two `memref.get_global` of one global may be used side by side")
    } else if !computes_one_number && program.has(|op| lacks_a_passthru(program, op)) {
        Some("`vector.mask` with no passthru leaves the padding in the lanes that are off")
    } else if fault.symptom.contains("aligned") && claims_more_than_it_asks_for(program) {
        Some("`memref.alloc` with no `alignment` gives what `malloc` does")
    } else if fault.symptom.contains("aligned") && program.has(|op| asks_for_less_than_an_element(program, op)) {
        Some("a buffer is aligned for its elements, even where its `alignment` is less")
    } else if op == "vector.multi_reduction" && program.has(reduces_no_dimension) {
        Some("`vector.multi_reduction` over no dimension still takes in its accumulator")
    } else if op == "math.fma" && fault.faulty_pass().is_some_and(|pass| pass.has(Property::Unfuses)) {
        Some("`math.fma` rounds once, even where a pass is asked to expand it")
    } else if matches!(fault.culprit, Culprit::Folder { .. }) && op == "quant.dcast" && has("quant.qcast") {
        Some("a number that is quantized and dequantized again has been clamped and rounded")
    } else if !fault.is_settled() && has("bufferization.to_buffer") {
        Some("a buffer from `bufferization.to_buffer` keeps its contents while other tensors are written")
    } else if fault.is_in_a_pass() && !computes_one_number && circumstances(program).contains(&Circumstance::HugeIndex)
    {
        Some("a pass may not take it for granted that arithmetic on `index` never overflows")
    } else {
        None
    }
}

fn reduces_no_dimension(op: &Op) -> bool {
    op.attr("reduction_dims").and_then(Attr::integers).is_some_and(|dims| dims.is_empty())
}

fn has_two_handles_to_a_global(program: &Module) -> bool {
    program.body().iter().any(|function| {
        let mut names: Vec<&Attr> = Vec::new();
        function.walk(&mut |op| names.extend(op.attr("name").filter(|_| &*op.name == "memref.get_global")));
        (1..names.len()).any(|later| names[..later].contains(&names[later]))
    })
}

/// An op claims an alignment or views bytes as wider elements, and no buffer has been given one.
fn claims_more_than_it_asks_for(program: &Module) -> bool {
    let has_alignment = |is_a_buffer: bool| {
        program.has(|op| {
            op.attr("alignment").is_some() && (op.name.contains("alloc") || op.name.ends_with("global")) == is_a_buffer
        })
    };
    (has_alignment(false) || program.has(|op| &*op.name == "memref.view")) && !has_alignment(true)
}

fn asks_for_less_than_an_element(program: &Module, op: &Op) -> bool {
    let width = op.results.first().and_then(|&buffer| program.type_of(buffer).element().width());
    let alignment = op.attr("alignment").and_then(Attr::as_i64).filter(|_| op.name.contains("alloc"));
    alignment.zip(width).is_some_and(|(bytes, width)| 8 * bytes < width.into())
}

fn lacks_a_passthru(program: &Module, op: &Op) -> bool {
    let reads = op.blocks().flat_map(|block| &block.ops).any(|inner| &*inner.name == "vector.transfer_read");
    let gives_a_vector = op.results.iter().any(|&result| matches!(program.type_of(result), Type::Vector(_)));
    &*op.name == "vector.mask" && op.operands.len() == 1 && reads && gives_a_vector
}

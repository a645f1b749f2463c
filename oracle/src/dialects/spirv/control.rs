//! Modules, functions, structured control flow and composites.

use crate::dialects::{Rule, arith, branch, cf, elementwise, exit, func, nothing, op, ub};
use crate::machine::{Machine, region};
use crate::operands::{attr, operands};
use crate::stop::{Result, unsupported};
use crate::{Array, Value};
use plumb_ir::{Attr, Op};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("spirv.module", &["sym_name", "addressing_model", "memory_model", "vce_triple"], nothing),
    op("spirv.func", &["sym_name", "function_type"], nothing),
    op("spirv.ARM.Graph", &["sym_name", "function_type", "entry_point"], nothing),
    exit("spirv.ARM.GraphOutputs"),
    op("spirv.EntryPoint", &["execution_model", "fn", "interface"], nothing),
    op("spirv.ExecutionMode", &["execution_mode", "fn", "values"], nothing),
    op("spirv.FunctionCall", &["callee"], func::call),
    exit("spirv.Return"),
    exit("spirv.ReturnValue"),
    op("spirv.Unreachable", &[], ub::unreachable),
    op("spirv.mlir.loop", &[], structured),
    op("spirv.mlir.selection", &["selection_control"], structured),
    exit("spirv.mlir.merge"),
    branch("spirv.Branch", &[], cf::jump),
    branch("spirv.BranchConditional", &["branch_weights"], cf::conditional),
    branch("spirv.Switch", &["literals", "case_operand_segments"], |m, op| cf::switch_by(m, op, "literals")),
    op("spirv.Constant", &["value"], arith::constant),
    op("spirv.Undef", &[], ub::poison),
    op("spirv.CompositeConstruct", &[], construct),
    op("spirv.CompositeExtract", &["indices"], extract),
];

fn structured(m: &mut Machine, op: &Op) -> Result<()> {
    let last = m.enter(region(op, 0)?, Vec::new())?;
    if &*last.name != "spirv.mlir.merge" {
        return unsupported("a return from within a selection or a loop");
    }
    m.bind(&op.results, m.values(&last.operands)?)
}

fn construct(m: &mut Machine, op: &Op) -> Result<()> {
    let parts = m.values(&op.operands)?;
    let Some(shape) = m.result_type(op)?.shape() else { return m.define(op, Value::Aggregate(parts.into())) };
    let elements = parts.iter().map(elementwise::elements).collect::<Result<Vec<_>>>()?.concat();
    m.define(op, Array { shape: shape.into(), elements: elements.into() })
}

fn extract(m: &mut Machine, op: &Op) -> Result<()> {
    let mut value = m.value(operands::<1>(op)?[0])?.clone();
    for index in attr(op, "indices", Attr::as_array)?.iter().filter_map(Attr::as_i64) {
        let part = match &value {
            Value::Aggregate(parts) => parts.get(index as usize).cloned(),
            Value::Array(vector) => vector.elements.get(index as usize).map(Value::from),
            _ => None,
        };
        value = part.map_or_else(|| unsupported("this kind of composite"), Ok)?;
    }
    m.define(op, value)
}

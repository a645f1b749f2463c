//! Edits that take out what a maintainer would object to: schedules, launches, views, aliases, wrappers and long ways to a print.
//!
//! Each removes one such thing and adds none, so that they come to an end.

use super::is_constant;
use super::rewrite::{Replacement, Values};
use super::surgery::{self, sweep, used_values};
use crate::circumstances::is_scaled;
use crate::probes::first_values;
use plumb_generator::caller::ENTRY;
use plumb_ir::{AffineExpr, AffineMap, AffineOp, Attr, Layout, Module, Op, ShapedType, Type, ValueId};
use plumb_lowering::{Pipeline, Property, repeated_by, twin_of};
use std::rc::Rc;

use super::kernels::ARGUMENTS;

pub(super) fn candidates(module: &Module, passes: &Pipeline) -> Vec<(Module, Pipeline)> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    let mut all: Vec<(Module, Pipeline)> = ops.iter().filter_map(|op| as_a_pass(module, passes, op)).collect();
    if let Some((last, earlier)) = passes.0.split_last() {
        all.extend(repeated_by(last).into_iter().map(|pass| (module.clone(), Pipeline([earlier, &[pass]].concat()))));
    }
    let mut edited = Vec::from_iter(on_the_host_alone(module));
    for (position, &op) in ops.iter().enumerate().rev() {
        // The steps before it must stay, though nothing uses their handles any more.
        if is_step(op) && !op.results.iter().any(|&result| used_values(module).contains(&result)) {
            all.push((surgery::without(module, &[position]), passes.clone()));
        }
        edited.extend(as_a_call(module, position, op));
        edited.extend(with_one_handle(module, &ops, position));
        edited.extend(with_its_own_mask(module, position, op));
        edited.extend(without_a_view(module, position, op));
        edited.extend(printing_earlier(module, &ops[..position], op));
        edited.extend(unscaled(module, position, op));
    }
    for mut candidate in edited {
        sweep(&mut candidate, module);
        all.push((candidate, passes.clone()));
    }
    all
}

fn is_step(op: &Op) -> bool {
    op.dialect() == "transform" && op.regions.is_empty() && !op.name.ends_with("yield")
}

pub(super) fn is_schedule(op: &Op) -> bool {
    op.attr("transform.with_named_sequence").is_some() || op.dialect() == "transform"
}

/// The program without its schedule in the `transform` dialect.
pub fn without_schedule(module: &Module) -> Module {
    module.with_body(module.body().iter().filter(|op| !is_schedule(op)).cloned().collect())
}

/// The program with no schedule, and with a pass in place of this step of it.
fn as_a_pass(module: &Module, passes: &Pipeline, step: &Op) -> Option<(Module, Pipeline)> {
    let (_, earlier) = passes.0.split_last().filter(|(last, _)| last.has(Property::NeedsSchedule))?;
    let passes = Pipeline([earlier, &[twin_of(step)?]].concat());
    let mut plain = without_schedule(module);
    // Those are how the schedule has found its ops.
    plain.walk_mut(&mut |op| {
        op.attributes = op.attributes.entries().iter().filter(|(_, attr)| *attr != Attr::Unit).cloned().collect();
    });
    Some((plain, passes))
}

/// With no tokens, and with the host's own memory in place of the device's.
fn on_the_host_alone(module: &Module) -> Option<Module> {
    let is_token =
        |value: &ValueId| matches!(module.type_of(*value), Type::Opaque(name) if &**name == "!gpu.async.token");
    let for_the_host = |op: &Op| {
        let operands: Vec<ValueId> = op.operands.iter().copied().filter(|value| !is_token(value)).collect();
        let plain = match (&*op.name, &operands[..]) {
            ("gpu.alloc", sizes) => Op::new("memref.alloc").with_segments(&[sizes, &[]]),
            ("gpu.memcpy", &[target, source]) => Op::new("memref.copy").with_operands(&[source, target]),
            ("gpu.dealloc", buffer) => Op::new("memref.dealloc").with_operands(buffer),
            _ if !op.operands.iter().chain(&op.results).any(is_token) => return None,
            // The tokens are its first operands.
            _ => match op.attr("operandSegmentSizes").and_then(Attr::as_ints) {
                Some([_, rest @ ..]) => Op { operands, ..op.clone() }
                    .with("operandSegmentSizes", Attr::Ints(32, [&[0], rest].concat().into())),
                _ => Op { operands, ..op.clone() },
            },
        };
        Some(Op { results: op.results.iter().copied().filter(|value| !is_token(value)).collect(), ..plain })
    };
    let mut plain = module.has(|op| for_the_host(op).is_some()).then(|| module.clone())?;
    plain.walk_mut(&mut |op| {
        op.blocks_mut().for_each(|block| block.ops.retain(|inner| &*inner.name != "gpu.wait"));
        if let Some(own) = for_the_host(op) {
            *op = own;
        }
    });
    Some(plain)
}

/// The kernel as a plain function, which is called once.
fn as_a_call(module: &Module, position: usize, launch: &Op) -> Option<Module> {
    let [owner, name] = launch.attr("kernel")?.as_nested_symbol()?;
    let kernel = module.symbol(owner)?.symbol(name)?;
    let mut function = Op::new("func.func")
        .with("sym_name", Attr::string(name))
        .with("function_type", kernel.attr("function_type")?.clone())
        .with_regions(kernel.regions.clone());
    function.walk_mut(&mut |op| {
        if &*op.name == "gpu.return" {
            *op = Op::new("func.return");
        } else if op.dialect() == "gpu" && op.name.ends_with("_id") {
            *op = Op {
                results: op.results.clone(),
                ..Op::new("arith.constant").with("value", Attr::int(0, Type::Index))
            };
        }
    });
    let call = Op::new("func.call").with_operands(launch.segment(ARGUMENTS)?).with("callee", Attr::Symbol(name.into()));
    let mut plain = module.clone();
    surgery::replace(&mut plain, position, vec![call], &[]);
    *plain.body_mut().iter_mut().find(|op| op.symbol_name() == Some(owner))? = function;
    plain.remove_annotation("gpu.container_module");
    Some(plain)
}

/// Of two handles to one global, this one gives way to the other, or to a global of its own.
fn with_one_handle(module: &Module, ops: &[&Op], position: usize) -> Vec<Module> {
    let handle = ops[position];
    let is_twin =
        |op: &&&Op| op.name == handle.name && op.properties == handle.properties && op.results != handle.results;
    let Some(twin) = ops.iter().find(is_twin).filter(|_| &*handle.name == "memref.get_global") else {
        return Vec::new();
    };
    let mut shared = module.clone();
    surgery::replace(&mut shared, position, Vec::new(), &twin.results);
    [shared].into_iter().chain(with_a_buffer(module.clone(), position, handle, &first_values(module, ENTRY))).collect()
}

/// With a new buffer in place of an op, which holds what that op's did.
fn with_a_buffer(mut module: Module, position: usize, op: &Op, values: &Values) -> Option<Module> {
    let mut buffer = Replacement::default();
    buffer.add(&mut module, op.results[0], values)?;
    surgery::replace(&mut module, position, buffer.ops, &buffer.results);
    module.body_mut().splice(0..0, buffer.symbols);
    Some(module)
}

/// A transfer with the mask as its own operand, in place of the `vector.mask` around it.
fn with_its_own_mask(module: &Module, position: usize, op: &Op) -> Option<Module> {
    let ([mask], [transfer, _]) =
        (&op.operands[..], &op.blocks().next().filter(|_| &*op.name == "vector.mask")?.ops[..])
    else {
        return None;
    };
    let mut sizes = transfer.attr("operandSegmentSizes")?.as_ints()?.to_vec();
    *sizes.last_mut().filter(|count| **count == 0)? = 1;
    let masked = transfer.clone().with_operands(&[*mask]).with("operandSegmentSizes", Attr::Ints(32, sizes.into()));
    let mut plain = module.clone();
    surgery::replace(&mut plain, position, vec![masked], &transfer.results);
    Some(plain)
}

/// With the view's source in its place, or a buffer of its own. Each function that takes it then has another type.
fn without_a_view(module: &Module, position: usize, view: &Op) -> Vec<Module> {
    let (Some(&source), &[result]) = (view.operands.first(), &view.results[..]) else { return Vec::new() };
    let (Type::MemRef(_), old @ Type::MemRef(shaped), "memref") =
        (module.type_of(source), module.type_of(result), view.dialect())
    else {
        return Vec::new();
    };
    let mut of_the_source = retyped(module, old, module.type_of(source));
    surgery::replace(&mut of_the_source, position, Vec::new(), &[source]);

    let values = first_values(module, ENTRY);
    let shape = values.get(&result).and_then(|datum| datum.shape.clone());
    let contiguous = Type::MemRef(Rc::new(ShapedType { shape, layout: Layout::Identity, ..ShapedType::clone(shaped) }));
    let of_its_own =
        contiguous.shape().and_then(|_| with_a_buffer(retyped(module, old, &contiguous), position, view, &values));
    [of_the_source].into_iter().chain(of_its_own).collect()
}

fn retyped(module: &Module, old: &Type, new: &Type) -> Module {
    let change = |ty: &Type| if ty == old { new } else { ty }.clone();
    let mut module = module.clone();
    module.retype(change);
    module.walk_mut(&mut |op| {
        if let Some(signature) = op.signature().filter(|_| op.properties.get("function_type").is_some()) {
            let [inputs, results] =
                [&signature.inputs, &signature.results].map(|types| types.iter().map(change).collect());
            op.properties.set("function_type", Attr::Type(Type::function(inputs, results)));
        }
    });
    module
}

/// With the print of a number that is computed earlier, before it goes through memory or a tensor.
fn printing_earlier(module: &Module, earlier: &[&Op], print: &Op) -> Vec<Module> {
    let (&[printed], "vector.print") = (&print.operands[..], &*print.name) else { return Vec::new() };
    // An `index` is printed as unsigned, which would be one more thing to explain.
    let is_printable = |value: &&ValueId| {
        let ty = module.type_of(**value);
        *ty != Type::Index && ty.width().is_some_and(|width| width <= 64)
    };
    let before_it = earlier.iter().take_while(|op| !op.results.contains(&printed)).filter(|op| !is_constant(op));
    let with = |&value: &ValueId| {
        let mut plain = module.clone();
        plain.walk_mut(&mut |op| {
            if op.name == print.name && op.operands == print.operands {
                op.operands = vec![value];
            }
        });
        plain
    };
    let is_an_argument = !earlier.iter().any(|op| op.results.contains(&printed));
    before_it.flat_map(|op| &op.results).filter(is_printable).filter(|_| !is_an_argument).map(with).collect()
}

fn unscaled(module: &Module, position: usize, op: &Op) -> Option<Module> {
    fn without_factors(expr: &AffineExpr) -> AffineExpr {
        match expr {
            AffineExpr::Binary(AffineOp::Mul, lhs, _) => without_factors(lhs),
            AffineExpr::Binary(op, lhs, rhs) => {
                AffineExpr::Binary(*op, without_factors(lhs).into(), without_factors(rhs).into())
            }
            other => other.clone(),
        }
    }
    let Some(Attr::Map(map)) = op.attr("map") else { return None };
    map.results.iter().any(is_scaled).then(|| {
        let map = AffineMap { results: map.results.iter().map(without_factors).collect(), ..AffineMap::clone(map) };
        let mut plain = module.clone();
        surgery::replace(&mut plain, position, vec![op.clone().with("map", Attr::Map(Rc::new(map)))], &[]);
        plain
    })
}

//! Edits that take out what a maintainer would object to: schedules, launches, views, aliases and long ways to a print.
//!
//! Each removes one such thing and adds none, so that they come to an end.

use super::is_constant;
use super::rewrite::Replacement;
use super::surgery::{self, rename_uses, sweep, used_values};
use crate::circumstances::is_scaled;
use crate::probes::first_values;
use plumb_generator::caller::ENTRY;
use plumb_ir::{AffineExpr, AffineMap, AffineOp, Attr, Layout, Module, Op, ShapedType, Type, ValueId};
use plumb_lowering::{Pipeline, Property, twin_of};
use std::collections::HashMap;
use std::rc::Rc;

use super::kernels::ARGUMENTS;

pub(super) fn candidates(module: &Module, passes: &Pipeline) -> Vec<(Module, Pipeline)> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    let mut all: Vec<(Module, Pipeline)> = ops.iter().filter_map(|op| as_a_pass(module, passes, op)).collect();
    let mut edited = Vec::new();
    for (position, &op) in ops.iter().enumerate().rev() {
        // The steps before it must stay, though nothing uses their handles any more.
        if is_step(op) && !op.results.iter().any(|&result| used_values(module).contains(&result)) {
            all.push((surgery::without(module, &[position]), passes.clone()));
        }
        edited.extend(as_a_call(module, position, op));
        edited.extend(through_the_first_handle(module, &ops[..position], op));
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

fn is_schedule(op: &Op) -> bool {
    op.attr("transform.with_named_sequence").is_some() || op.dialect() == "transform"
}

/// The program with no schedule, and with a pass in place of this step of it.
fn as_a_pass(module: &Module, passes: &Pipeline, step: &Op) -> Option<(Module, Pipeline)> {
    let (_, earlier) = passes.0.split_last().filter(|(last, _)| last.has(Property::NeedsSchedule))?;
    let passes = Pipeline([earlier, &[twin_of(step)?]].concat());
    let mut plain = module.with_body(module.body().iter().filter(|op| !is_schedule(op)).cloned().collect());
    // Those are how the schedule has found its ops.
    plain.walk_mut(&mut |op| {
        op.attributes = op.attributes.entries().iter().filter(|(_, attr)| *attr != Attr::Unit).cloned().collect();
    });
    Some((plain, passes))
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

fn through_the_first_handle(module: &Module, earlier: &[&Op], handle: &Op) -> Option<Module> {
    let is_twin =
        |op: &&&Op| &*op.name == "memref.get_global" && op.name == handle.name && op.properties == handle.properties;
    let first = earlier.iter().find(is_twin).filter(|_| used_values(module).contains(&handle.results[0]))?;
    let mut plain = module.clone();
    rename_uses(plain.body_mut(), &HashMap::from([(handle.results[0], first.results[0])]));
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
    let mut of_its_own = retyped(module, old, &contiguous);
    let mut buffer = Replacement::default();
    if contiguous.shape().is_none() || buffer.add(&mut of_its_own, result, &values).is_none() {
        return vec![of_the_source];
    }
    surgery::replace(&mut of_its_own, position, buffer.ops, &buffer.results);
    of_its_own.body_mut().splice(0..0, buffer.symbols);
    vec![of_the_source, of_its_own]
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

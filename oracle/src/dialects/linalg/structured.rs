//! The structured ops. Each runs through its region and its indexing maps, which MLIR prints for the named ops too.

use crate::dialects::affine::evaluate;
use crate::dialects::container::Container;
use crate::dialects::{Rule, exit, op};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, float_kind, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::value::for_each_index;
use crate::{Scalar, Undefined, Value};
use plumb_ir::{AffineExpr, AffineMap, Attr, Op};
use std::collections::HashMap;

/// The region or the maps say all that these do.
const ATTRS: &[&str] = &[
    "indexing_maps",
    "iterator_types",
    "doc",
    "cast",
    "strides",
    "dilations",
    "kind",
    "fun",
    "permutation",
    "dimensions",
];

macro_rules! named {
    ($run:ident: $($name:literal)*) => {
        &[$(op(concat!("linalg.", $name), ATTRS, $run)),*]
    };
}

pub(in crate::dialects) const WITH_MAPS: &[Rule] = named!(with_maps:
    "generic" "elementwise" "contract" "dot" "matvec" "vecmat" "matmul" "mmt4d" "quantized_matmul" "batch_matvec"
    "batch_vecmat" "batch_matmul" "batch_mmt4d" "batch_reduce_matmul" "quantized_batch_matmul" "matmul_transpose_a"
    "matmul_transpose_b" "batch_matmul_transpose_a" "batch_matmul_transpose_b" "fill_rng_2d"
    "conv_1d" "conv_1d_ncw_fcw" "conv_1d_nwc_wcf" "conv_2d" "conv_2d_nchw_fchw" "conv_2d_nchw_fchw_q" "conv_2d_ngchw_fgchw"
    "conv_2d_ngchw_gfchw" "conv_2d_ngchw_gfchw_q" "conv_2d_nhwc_fhwc" "conv_2d_nhwc_fhwc_q" "conv_2d_nhwc_hwcf"
    "conv_2d_nhwc_hwcf_q" "conv_2d_nhwgc_gfhwc" "conv_2d_nhwgc_gfhwc_q" "conv_3d" "conv_3d_ncdhw_fcdhw"
    "conv_3d_ndhwc_dhwcf" "conv_3d_ndhwc_dhwcf_q" "depthwise_conv_1d_ncw_cw" "depthwise_conv_1d_nwc_wc"
    "depthwise_conv_1d_nwc_wcm" "depthwise_conv_2d_nchw_chw" "depthwise_conv_2d_nhwc_hwc" "depthwise_conv_2d_nhwc_hwc_q"
    "depthwise_conv_2d_nhwc_hwcm" "depthwise_conv_2d_nhwc_hwcm_q" "depthwise_conv_3d_ncdhw_cdhw"
    "depthwise_conv_3d_ndhwc_dhwc" "depthwise_conv_3d_ndhwc_dhwcm" "pooling_nchw_max" "pooling_nchw_sum" "pooling_ncw_max"
    "pooling_ncw_sum" "pooling_ndhwc_max" "pooling_ndhwc_min" "pooling_ndhwc_sum" "pooling_nhwc_max"
    "pooling_nhwc_max_unsigned" "pooling_nhwc_min" "pooling_nhwc_min_unsigned" "pooling_nhwc_sum" "pooling_nwc_max"
    "pooling_nwc_max_unsigned" "pooling_nwc_min" "pooling_nwc_min_unsigned" "pooling_nwc_sum");

pub(in crate::dialects) const OF_ANY_RANK: &[Rule] = named!(of_any_rank:
    "map" "fill" "copy" "transpose" "broadcast" "reduce" "abs" "add" "ceil" "div" "div_unsigned" "erf" "exp" "floor" "log"
    "max" "min" "mul" "negf" "powf" "reciprocal" "round" "rsqrt" "select" "sqrt" "square" "sub" "tanh" "elemwise_unary"
    "elemwise_binary");

pub(in crate::dialects) const OPS: &[Rule] =
    &[op("linalg.softmax", &["dimension"], softmax), op("linalg.index", &["dim"], index), exit("linalg.yield")];

fn containers<'m>(m: &Machine<'m>, op: &Op) -> Result<Vec<Container<'m>>> {
    op.operands.iter().map(|&operand| Container::new(m, operand)).collect()
}

fn with_maps(m: &mut Machine, op: &Op) -> Result<()> {
    let name = if op.attr("indexing_maps").is_some() { "indexing_maps" } else { "linalg.memoized_indexing_maps" };
    let maps: Vec<_> = attr(op, name, |maps| maps.as_array()?.iter().map(Attr::as_map).collect())?;
    structured(m, op, &maps, containers(m, op)?)
}

/// There is a loop for each dimension of the largest operand. A smaller one lacks the op's `dimensions`, or all.
fn of_any_rank(m: &mut Machine, op: &Op) -> Result<()> {
    let operands = containers(m, op)?;
    let dims = operands.iter().map(|operand| operand.shape.len()).max().unwrap_or(0);
    let [lacking, order] = ["dimensions", "permutation"].map(|name| op.attr(name).and_then(Attr::integers));
    let map = |(position, operand): (usize, &Container)| {
        let mut own: Vec<usize> = (0..dims).collect();
        if operand.shape.len() < dims {
            own.retain(|&dim| lacking.as_ref().is_some_and(|lacking| !lacking.contains(&(dim as i64))));
        }
        if let (0, Some(order)) = (position, &order) {
            own.sort_by_key(|&dim| order.get(dim));
        }
        AffineMap { dims, ..AffineMap::permutation(&own) }
    };
    let maps: Vec<AffineMap> = operands.iter().enumerate().map(map).collect();
    structured(m, op, &maps.iter().collect::<Vec<_>>(), operands)
}

/// The size of each loop, from the operand dimensions that it indexes directly. They must agree.
pub(in crate::dialects) fn loop_sizes(maps: &[&AffineMap], operands: &[Container]) -> Result<Vec<i64>> {
    let mut sizes = vec![None; maps.first().map_or(0, |map| map.dims)];
    for (expr, &size) in maps.iter().zip(operands).flat_map(|(map, operand)| map.results.iter().zip(&operand.shape)) {
        if let AffineExpr::Dim(dim) = *expr
            && let Some(other) = sizes[dim].replace(size).filter(|&other| other != size)
        {
            return undefined(Undefined::LoopSizesDiffer { first: other, other: size, dim });
        }
    }
    sizes.into_iter().collect::<Option<_>>().map_or_else(|| unsupported("a loop that indexes no operand directly"), Ok)
}

/// Runs the region at each point. It reads an element of each operand, and yields one for each of the last few.
///
/// The iterations of the parallel loops must not race. The order of all loops is open.
fn structured(m: &mut Machine, op: &Op, maps: &[&AffineMap], mut operands: Vec<Container>) -> Result<()> {
    let (Some(body), true) = (op.blocks().next(), maps.len() == operands.len()) else {
        return unsupported("this form");
    };
    let (sizes, mut used) = (loop_sizes(maps, &operands)?, Vec::new());
    op.walk(&mut |inner| {
        used.extend(inner.operands.iter().filter(|&operand| body.arguments.contains(operand)).copied())
    });
    let first_output = operands.len().saturating_sub(body.ops.last().map_or(0, |exit| exit.operands.len()));
    let is_in_output = |dim: usize| maps[maps.len() - 1].results.contains(&AffineExpr::Dim(dim));
    let is_parallel = |&dim: &usize| match op.attr("iterator_types").and_then(Attr::as_array) {
        Some(iterators) => iterators.get(dim).is_some_and(|iterator| iterator.keywords().eq(["parallel"])),
        None => is_in_output(dim),
    };
    let (parallel, others): (Vec<usize>, Vec<usize>) = (0..sizes.len()).partition(is_parallel);
    let is_reducing = (0..sizes.len()).any(|dim| sizes[dim] > 1 && !is_in_output(dim));
    let was_reducing = std::mem::replace(&mut m.state.tolerance.is_reducing, is_reducing);
    m.state.simt.depends_on_order |= is_reducing;
    let order = [&parallel[..], &others].concat();
    // Tensors are not in memory, where races are seen. One that each parallel loop indexes directly can have none.
    let may_race = |&result: &usize| parallel.iter().any(|&dim| !maps[result].results.contains(&AffineExpr::Dim(dim)));
    let racy: Vec<usize> = (maps.len().saturating_sub(op.results.len())..maps.len()).filter(may_race).collect();
    let (mut writers, mut iteration) = (HashMap::new(), 0_u64);
    m.state.memory.races.enter(false);
    for_each_index(&order.iter().map(|&dim| sizes[dim]).collect::<Vec<_>>(), |turn| {
        let mut point = vec![0; sizes.len()];
        for (&dim, &index) in order.iter().zip(turn) {
            point[dim] = if m.state.simt.is_reversed { sizes[dim] - 1 - index } else { index };
        }
        if turn[parallel.len()..].iter().all(|&index| index == 0) {
            m.state.memory.races.next_group();
            iteration += 1;
        }
        let places = maps.iter().map(|map| evaluate(map, &point)).collect::<Result<Vec<_>>>()?;
        let is_taken =
            |&result: &usize| *writers.entry((result, places[result].clone())).or_insert(iteration) != iteration;
        if racy.iter().any(is_taken) {
            return undefined(Undefined::RaceOnResult);
        }
        let mut arguments = Vec::new();
        for ((operand, place), argument) in operands.iter().zip(&places).zip(&body.arguments) {
            arguments.push(Value::from(if used.contains(argument) {
                operand.get(m, place)?
            } else {
                Scalar::Unspecified
            }));
        }
        m.state.linalg_indices.push(point);
        let printed = m.state.printed.len();
        let yielded = m.run_region(op, 0, arguments)?;
        m.state.linalg_indices.pop();
        if m.state.printed.len() > printed {
            return unsupported("a region that prints, in an op that runs it in no fixed order");
        }
        let mut outputs = operands.iter_mut().zip(&places).skip(first_output).zip(yielded);
        outputs.try_for_each(|((output, place), value)| output.set(m, place, as_scalar(&value)?))
    })?;
    m.state.memory.races.leave();
    m.state.tolerance.is_reducing = was_reducing;
    let results = operands.split_off(operands.len().saturating_sub(op.results.len()));
    m.bind(&op.results, results.into_iter().map(|result| result.value).collect())
}

fn index(m: &mut Machine, op: &Op) -> Result<()> {
    let dim = attr(op, "dim", Attr::as_i64)? as usize;
    match m.state.linalg_indices.last().and_then(|point| point.get(dim)) {
        Some(&index) => m.define(op, Scalar::index(index)),
        None => unsupported("an index outside any `linalg` op"),
    }
}

fn softmax(m: &mut Machine, op: &Op) -> Result<()> {
    let ([input, output], dim) = (operands(op)?, attr(op, "dimension", Attr::as_i64)? as usize);
    let (kind, input, mut output) =
        (float_kind(m.type_of(input))?, Container::new(m, input)?, Container::new(m, output)?);
    let mut lines = input.shape.clone();
    m.reserve(&lines)?;
    let length = std::mem::replace(&mut lines[dim], 1);
    for_each_index(&lines, |line| {
        let place = |index: i64| [&line[..dim], &[index], &line[dim + 1..]].concat();
        let scalars = (0..length).map(|index| input.get(m, &place(index))).collect::<Result<Vec<_>>>()?;
        let powers = crate::dialects::elementwise::all_bits(&scalars).map(|bits| {
            let greatest = bits.iter().map(|&bits| kind.decode(bits)).fold(f64::NEG_INFINITY, f64::max);
            bits.into_iter().map(|bits| libm::exp(kind.decode(bits) - greatest)).collect::<Vec<_>>()
        });
        let sum: f64 = powers.iter().flatten().sum();
        (0..length).try_for_each(|index| {
            let share = powers
                .as_ref()
                .map_or_else(|&indefinite| indefinite, |all| m.approximately(all[index as usize] / sum, kind));
            output.set(m, &place(index), share)
        })
    })?;
    output.finish(m, op)
}

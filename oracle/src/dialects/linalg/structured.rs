//! The structured ops. Each runs through its region and its indexing maps, which MLIR prints for the named ops too.

use super::nest;
use super::softmax::softmax;
use crate::Scalar;
use crate::dialects::container::Container;
use crate::dialects::{Rule, exit, op};
use crate::machine::Machine;
use crate::operands::attr;
use crate::stop::{Result, unsupported};
use plumb_ir::{AffineMap, Attr, Op};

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
    // An op whose maps are fixed has them memoized. It ignores an `indexing_maps` that a pass has left on it, which is
    // then no property.
    const MEMOIZED: &str = "linalg.memoized_indexing_maps";
    let has_fixed_maps = op.attr(MEMOIZED).is_some() && op.properties.get("indexing_maps").is_none();
    let name = if has_fixed_maps || op.attr("indexing_maps").is_none() { MEMOIZED } else { "indexing_maps" };
    let maps: Vec<_> = attr(op, name, |maps| maps.as_array()?.iter().map(Attr::as_map).collect())?;
    nest::run(m, op, &maps, containers(m, op)?)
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
    nest::run(m, op, &maps.iter().collect::<Vec<_>>(), operands)
}

fn index(m: &mut Machine, op: &Op) -> Result<()> {
    let dim = attr(op, "dim", Attr::as_i64)? as usize;
    match m.state.linalg_indices.last().and_then(|point| point.get(dim)) {
        Some(&index) => m.define(op, Scalar::index(index)),
        None => unsupported("an index outside any `linalg` op"),
    }
}

//! Properties of a program that its text alone does not show. They are read off the values, not declared by recipes.

use plumb_ir::{DYNAMIC, Strided};
use plumb_oracle::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Rank(usize),
    NegativeStride,
    DynamicStride,
    DynamicNegativeStride,
    PermutedStrides,
    PaddedStrides,
    StaticOffset,
    DynamicOffset,
    EmptyDimension,
    AliasingViews,
    /// A loop runs this often, where 2 stands for more than once.
    Trips(usize),
    NegativeBound,
    UnevenStep,
    /// `op` carries a tensor, or else a memref, whose number of elements changes in this way.
    Carried {
        op: &'static str,
        tensor: bool,
        change: std::cmp::Ordering,
    },
    Swapped {
        tensor: bool,
    },
    NestedShapeChange,
    /// An op that would be undefined stands in a region that does not run.
    DeadHazard,
    UnobservedPoison,
}

/// The features of a view whose type claims this layout.
pub(crate) fn of_view(view: &View, claimed: &Strided) -> Vec<Feature> {
    let dims: Vec<usize> = (0..view.sizes.len()).filter(|&dim| view.sizes[dim] > 1).collect();
    let any = |wanted: &dyn Fn(bool, i64) -> bool| {
        dims.iter().any(|&dim| wanted(claimed.strides[dim] == DYNAMIC, view.strides[dim]))
    };
    let span: i64 = dims.iter().map(|&dim| (view.sizes[dim] - 1) * view.strides[dim].abs()).sum();
    let features = [
        (Feature::Rank(view.sizes.len()), true),
        (Feature::NegativeStride, any(&|dynamic, stride| !dynamic && stride < 0)),
        (Feature::DynamicStride, any(&|dynamic, stride| dynamic && stride > 0)),
        (Feature::DynamicNegativeStride, any(&|dynamic, stride| dynamic && stride < 0)),
        (
            Feature::PermutedStrides,
            dims.windows(2).any(|pair| view.strides[pair[0]].abs() < view.strides[pair[1]].abs()),
        ),
        (Feature::PaddedStrides, !view.is_empty() && span >= view.sizes.iter().product()),
        (Feature::StaticOffset, claimed.offset > 0),
        (Feature::DynamicOffset, claimed.offset == DYNAMIC && view.offset > 0),
        (Feature::EmptyDimension, view.is_empty()),
    ];
    features.into_iter().filter_map(|(feature, holds)| holds.then_some(feature)).collect()
}

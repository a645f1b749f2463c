//! A structured op before it has operands.

use crate::recipes::affine::map_attr;
use crate::recipes::scalars::is_float;
use plumb_ir::{AffineExpr, AffineMap, Attr, Op, Type};

pub(super) struct Structure {
    pub op: Op,
    /// The size of each loop.
    pub loops: Vec<i64>,
    /// The indexing map of each operand. The outputs come last.
    pub maps: Vec<Vec<AffineExpr>>,
    pub elements: Vec<Type>,
    pub outputs: usize,
    /// The inputs that are scalars.
    pub scalars: Vec<usize>,
    /// Its region has no block argument for the output.
    pub lacks_output_argument: bool,
    /// Its region is undefined for some elements, such as those that a schedule would pad with.
    pub is_partial: bool,
}

pub(super) fn identity(rank: usize) -> Vec<AffineExpr> {
    (0..rank).map(AffineExpr::Dim).collect()
}

/// The first name for integers, and the second for floats.
pub(super) fn for_type(names: [&'static str; 2], ty: &Type) -> &'static str {
    names[usize::from(is_float(ty))]
}

impl Structure {
    /// An op with one output, whose operands all have the same elements.
    pub fn new(name: &str, loops: Vec<i64>, maps: Vec<Vec<AffineExpr>>, element: &Type) -> Self {
        Self {
            op: Op::new(format!("linalg.{name}")),
            loops,
            elements: vec![element.clone(); maps.len()],
            maps,
            outputs: 1,
            scalars: Vec::new(),
            lacks_output_argument: false,
            is_partial: false,
        }
    }

    pub fn inputs(&self) -> usize {
        self.maps.len() - self.outputs
    }

    /// The least shape that holds each index of an operand.
    pub fn shape(&self, operand: usize) -> Vec<i64> {
        self.maps[operand].iter().map(|index| self.extent(index)).collect()
    }

    /// Each index rises with every loop, or else depends on just one, so its greatest value lies on an edge.
    fn extent(&self, index: &AffineExpr) -> i64 {
        if let AffineExpr::Dim(dim) = *index {
            return self.loops[dim];
        }
        let map = AffineMap { dims: self.loops.len(), symbols: 0, results: vec![index.clone()] };
        let last: Vec<i64> = self.loops.iter().map(|size| size - 1).collect();
        let at = |point: &[i64]| plumb_oracle::evaluate(&map, point).map_or(0, |values| values[0]);
        let mut greatest = at(&last);
        for (dim, &size) in self.loops.iter().enumerate() {
            let mut point = last.clone();
            for position in 0..size {
                point[dim] = position;
                greatest = greatest.max(at(&point));
            }
        }
        greatest + 1
    }

    pub fn is_reduced(&self, dim: usize) -> bool {
        self.maps.last().is_some_and(|output| !output.contains(&AffineExpr::Dim(dim)))
    }

    pub fn reduces(&self) -> bool {
        (0..self.loops.len()).any(|dim| self.is_reduced(dim))
    }

    pub fn maps_attr(&self) -> Attr {
        Attr::Array(self.maps.iter().map(|map| map_attr(self.loops.len(), 0, map.clone())).collect())
    }

    /// Whether its operands come in one list, and must have types that agree.
    pub fn is_plain(&self) -> bool {
        matches!(&*self.op.name, "linalg.map" | "linalg.reduce" | "linalg.transpose" | "linalg.broadcast")
    }

    /// The same loops and maps in a `linalg.generic`.
    pub fn generalized(self) -> Self {
        let iterator = |dim| {
            let kind = if self.is_reduced(dim) { "reduction" } else { "parallel" };
            Attr::opaque(&format!("#linalg.iterator_type<{kind}>"))
        };
        let iterators = Attr::Array((0..self.loops.len()).map(iterator).collect());
        let op = Op::new("linalg.generic").with("indexing_maps", self.maps_attr()).with("iterator_types", iterators);
        Self { op, lacks_output_argument: false, ..self }
    }
}

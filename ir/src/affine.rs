//! Affine maps.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AffineExpr {
    Constant(i64),
    Dim(usize),
    Symbol(usize),
    Binary(AffineOp, Box<AffineExpr>, Box<AffineExpr>),
}

/// As in MLIR, a difference is a sum with a product by -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

impl AffineMap {
    /// The map whose result `i` is dimension `order[i]`.
    pub fn permutation(order: &[usize]) -> Self {
        Self { dims: order.len(), symbols: 0, results: order.iter().map(|&dim| AffineExpr::Dim(dim)).collect() }
    }

    /// The dimension that each result names, if every result is a plain dimension.
    pub fn projection(&self) -> Option<Vec<usize>> {
        self.results.iter().map(|result| if let AffineExpr::Dim(dim) = result { Some(*dim) } else { None }).collect()
    }
}

impl AffineOp {
    pub(crate) fn spelling(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Mul => "*",
            Self::Mod => "mod",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
        }
    }
}

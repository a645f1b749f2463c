//! Affine maps and sets.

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

/// The points at which each result of a map is zero, or is at least zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineSet {
    pub map: AffineMap,
    pub is_equality: Vec<bool>,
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

impl AffineExpr {
    pub fn with(self, op: AffineOp, rhs: Self) -> Self {
        Self::Binary(op, Box::new(self), Box::new(rhs))
    }

    /// The factor of each of so many dimensions and then the constant term, if it is linear in them.
    pub fn coefficients(&self, dims: usize) -> Option<Vec<i64>> {
        let only = |place: usize, number: i64| (0..=dims).map(|own| if own == place { number } else { 0 }).collect();
        match self {
            Self::Constant(number) => Some(only(dims, *number)),
            Self::Dim(dim) => Some(only(*dim, 1)),
            Self::Binary(AffineOp::Add, lhs, rhs) => lhs
                .coefficients(dims)?
                .into_iter()
                .zip(rhs.coefficients(dims)?)
                .map(|(a, b)| a.checked_add(b))
                .collect(),
            Self::Binary(AffineOp::Mul, lhs, rhs) => match **rhs {
                Self::Constant(factor) => {
                    lhs.coefficients(dims)?.into_iter().map(|own| own.checked_mul(factor)).collect()
                }
                _ => None,
            },
            _ => None,
        }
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

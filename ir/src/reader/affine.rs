//! Reads affine maps and sets.

use super::{Reader, Result};
use crate::{AffineExpr, AffineMap, AffineOp, AffineSet};

struct Variables<'t> {
    dims: Vec<&'t str>,
    symbols: Vec<&'t str>,
}

fn negated(expr: AffineExpr) -> AffineExpr {
    match expr {
        AffineExpr::Constant(value) => AffineExpr::Constant(value.wrapping_neg()),
        // MLIR prints `a + b * -3` as `a - b * 3`. Reading it back as two products could overflow where one does not.
        AffineExpr::Binary(AffineOp::Mul, lhs, rhs) if matches!(*rhs, AffineExpr::Constant(_)) => {
            lhs.with(AffineOp::Mul, negated(*rhs))
        }
        _ => expr.with(AffineOp::Mul, AffineExpr::Constant(-1)),
    }
}

impl<'t> Reader<'t> {
    fn affine_variables(&mut self) -> Result<Variables<'t>> {
        self.expect("<")?;
        self.expect("(")?;
        let dims = self.list(")", |reader| Ok(reader.word()))?;
        let symbols = if self.eat("[") { self.list("]", |reader| Ok(reader.word()))? } else { Vec::new() };
        Ok(Variables { dims, symbols })
    }

    /// Reads what follows `affine_map`.
    pub(super) fn affine_map(&mut self) -> Result<AffineMap> {
        let variables = self.affine_variables()?;
        self.expect("->")?;
        self.expect("(")?;
        let results = self.list(")", |reader| reader.nested(|reader| reader.affine_sum(&variables)))?;
        self.expect(">")?;
        Ok(AffineMap { dims: variables.dims.len(), symbols: variables.symbols.len(), results })
    }

    /// Reads what follows `affine_set`. MLIR compares each expression with zero.
    pub(super) fn affine_set(&mut self) -> Result<AffineSet> {
        let variables = self.affine_variables()?;
        self.expect(":")?;
        self.expect("(")?;
        let constraints = self.list(")", |reader| {
            let expr = reader.nested(|reader| reader.affine_sum(&variables))?;
            let is_equality = reader.eat("==");
            if !is_equality {
                reader.expect(">=")?;
            }
            reader.expect("0")?;
            Ok((expr, is_equality))
        })?;
        self.expect(">")?;
        let (results, is_equality) = constraints.into_iter().unzip();
        Ok(AffineSet {
            map: AffineMap { dims: variables.dims.len(), symbols: variables.symbols.len(), results },
            is_equality,
        })
    }

    fn affine_sum(&mut self, variables: &Variables) -> Result<AffineExpr> {
        let mut sum = self.nested(|reader| reader.affine_product(variables))?;
        while let Some(sign @ (b'+' | b'-')) = self.peek() {
            self.at += 1;
            self.descend()?;
            let term = self.nested(|reader| reader.affine_product(variables))?;
            sum = sum.with(AffineOp::Add, if sign == b'-' { negated(term) } else { term });
        }
        Ok(sum)
    }

    fn affine_product(&mut self, variables: &Variables) -> Result<AffineExpr> {
        let mut product = self.affine_atom(variables)?;
        while let Some(op) = self.eat_product_operator() {
            self.descend()?;
            product = product.with(op, self.affine_atom(variables)?);
        }
        Ok(product)
    }

    fn eat_product_operator(&mut self) -> Option<AffineOp> {
        if self.eat("*") {
            return Some(AffineOp::Mul);
        }
        [AffineOp::Mod, AffineOp::FloorDiv, AffineOp::CeilDiv].into_iter().find(|op| self.eat_word(op.spelling()))
    }

    fn affine_atom(&mut self, variables: &Variables) -> Result<AffineExpr> {
        if self.eat("(") {
            let inner = self.nested(|reader| reader.affine_sum(variables))?;
            self.expect(")")?;
            return Ok(inner);
        }
        if self.eat("-") {
            return self.nested(|reader| reader.affine_atom(variables)).map(negated);
        }
        let start = self.at;
        let word = self.word();
        let position = |names: &[&str]| names.iter().position(|&name| !name.is_empty() && name == word);
        let atom = (position(&variables.dims).map(AffineExpr::Dim))
            .or_else(|| position(&variables.symbols).map(AffineExpr::Symbol))
            .or_else(|| word.parse::<u64>().ok().map(|value| AffineExpr::Constant(value as i64)));
        atom.map_or_else(|| self.error_at(start, "expected a dimension, a symbol or a number"), Ok)
    }
}

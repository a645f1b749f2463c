//! A condition as SMT-LIB text, and the model in Z3's reply.
//!
//! A term of one bit is a `Bool` there, and any other a `BitVec`.

use super::byte_float::Row;
use super::{Assignment, FloatOperator, Format, Node, Operator, Rounding, Term};
use std::collections::BTreeSet;

/// Floats become circuits on bits first, which takes simplified terms, and uninterpreted functions become variables. What
/// is left is then a problem of one theory.
const TACTIC: &str = "(then simplify fpa2bv simplify propagate-values solve-eqs ackermannize_bv (if is-qfbv qfbv smt))";

/// A product or a quotient of more bits than this is costly to reason about.
const CHEAP_WIDTH: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// Of a costly operator, Z3 learns only that equal operands give equal results. That is enough to prove most
    /// rewrites around it. A model may be spurious.
    Abstract,
    Exact,
}

/// Asks whether a condition can hold, and for the values of its variables.
pub(crate) struct Script {
    pub text: String,
    variables: Vec<Term>,
}

impl Script {
    pub fn new(goal: Term, precision: Precision) -> Self {
        let mut declarations = BTreeSet::new();
        let mut bindings = Vec::new();
        for part in goal.parts() {
            let node = part.node();
            let expression = match node.operator {
                Operator::Constant(_) => continue,
                Operator::Variable(_) => {
                    let sort = if node.width == 1 { "Bool".into() } else { bit_vector(node.width) };
                    declarations.insert(format!("(declare-const {} {sort})\n", name(part)));
                    continue;
                }
                _ if node.is_opaque(precision) => {
                    declarations.insert(node.declaration());
                    node.application()
                }
                _ => node.expression(),
            };
            bindings.push(format!("(let (({} {expression}))\n", name(part)));
        }
        let variables = goal.variables();
        let names: Vec<String> = variables.iter().map(|&variable| name(variable)).collect();
        let mut text = String::from("(set-option :rewriter.hi_fp_unspecified true)\n");
        text.extend(declarations);
        text += &format!("(assert\n{}{}{})\n", bindings.concat(), name(goal), ")".repeat(bindings.len()));
        text += &format!("(check-sat-using {TACTIC})\n(get-value ({}))\n", names.join(" "));
        Self { text, variables }
    }

    /// Reads a reply such as `((t0 #x2a) (t3 true))`.
    pub fn read_model(&self, reply: &str) -> Option<Assignment> {
        let mut words = reply.split(['(', ')', ' ', '\n']).filter(|word| !word.is_empty());
        let mut values = Vec::new();
        for &variable in &self.variables {
            if words.next()? != name(variable) {
                return None;
            }
            values.push((variable, read_literal(words.next()?)?));
        }
        Some(values.into_iter().collect())
    }
}

impl Term {
    /// Whether [`Precision::Abstract`] makes a difference to it.
    pub fn has_costly_parts(self) -> bool {
        self.parts().into_iter().any(|part| part.node().is_opaque(Precision::Abstract))
    }
}

impl Node {
    fn is_opaque(&self, precision: Precision) -> bool {
        use Operator::*;
        match self.operator {
            Float(FloatOperator::Rem, _) => true,
            _ if precision == Precision::Exact => false,
            Float(..) | Byte(_) => true,
            Mul | MulHighS | MulHighU | DivS | DivU | RemS | RemU => self.width > CHEAP_WIDTH,
            _ => false,
        }
    }

    /// The name of the uninterpreted function that stands for its operator.
    fn function(&self) -> String {
        format!("|{:?} of {} bits|", self.operator, self.operands[0].width())
    }

    fn declaration(&self) -> String {
        let sorts: Vec<String> = self.operands.iter().map(|operand| bit_vector(operand.width())).collect();
        format!("(declare-fun {} ({}) {})\n", self.function(), sorts.join(" "), bit_vector(self.width))
    }

    fn application(&self) -> String {
        let function = self.function();
        let operands: Vec<String> = self.operands.iter().map(|&operand| bits(operand)).collect();
        match &operands[..] {
            // Ordering the operands makes the function commutative.
            [a, b] if self.operator.commutes() => {
                format!("({function} (ite (bvult {a} {b}) {a} {b}) (ite (bvult {a} {b}) {b} {a}))")
            }
            _ => format!("({function} {})", operands.join(" ")),
        }
    }

    fn expression(&self) -> String {
        let on = |function: &str, spell: fn(Term) -> String| {
            let operands: Vec<String> = self.operands.iter().map(|&operand| spell(operand)).collect();
            format!("({function} {})", operands.join(" "))
        };
        match (self.operator, self.width) {
            (Operator::Select, _) => on("ite", name),
            (Operator::Equal, _) => on("=", name),
            (Operator::LessS, _) => on("bvslt", bits),
            (Operator::LessU, _) => on("bvult", bits),
            (Operator::Not, 1) => on("not", name),
            (Operator::And, 1) => on("and", name),
            (Operator::Or, 1) => on("or", name),
            (Operator::Xor, 1) => on("xor", name),
            (_, 1) => format!("(= {} #b1)", self.on_bits()),
            _ => self.on_bits(),
        }
    }

    /// An expression of the sort `BitVec`, even if it has one bit.
    fn on_bits(&self) -> String {
        let operands: Vec<String> = self.operands.iter().map(|&operand| bits(operand)).collect();
        let width = self.width;
        let function = match self.operator {
            Operator::Not => "bvnot",
            Operator::And => "bvand",
            Operator::Or => "bvor",
            Operator::Xor => "bvxor",
            Operator::Add => "bvadd",
            Operator::Sub => "bvsub",
            Operator::Mul => "bvmul",
            Operator::DivS => "bvsdiv",
            Operator::DivU => "bvudiv",
            Operator::RemS => "bvsrem",
            Operator::RemU => "bvurem",
            Operator::Shl => "bvshl",
            Operator::ShrS => "bvashr",
            Operator::ShrU => "bvlshr",
            Operator::Extract { low } => &format!("(_ extract {} {low})", low + width - 1),
            Operator::ExtendS => &format!("(_ sign_extend {})", width - self.operands[0].width()),
            Operator::ExtendU => &format!("(_ zero_extend {})", width - self.operands[0].width()),
            Operator::MulHighS => return mul_high("sign_extend", &operands, width),
            Operator::MulHighU => return mul_high("zero_extend", &operands, width),
            Operator::Float(operator, format) => return on_floats(operator, format, &operands),
            Operator::Byte(conversion) => {
                return look_up(&conversion.table(self.operands[0].width()), self.operands[0], width);
            }
            other => unreachable!("{other:?} is no function on bits"),
        };
        format!("({function} {})", operands.join(" "))
    }
}

fn mul_high(extend: &str, operands: &[String], width: u32) -> String {
    let wide: Vec<String> = operands.iter().map(|operand| format!("((_ {extend} {width}) {operand})")).collect();
    format!("((_ extract {} {width}) (bvmul {}))", 2 * width - 1, wide.join(" "))
}

/// A binary search, since Z3 is slow on a long chain of choices.
fn look_up(rows: &[Row], operand: Term, width: u32) -> String {
    match rows.split_at(rows.len() / 2) {
        (lower @ [.., middle], upper) => {
            let is_lower = format!("(bvule {} {})", bits(operand), literal(middle.last, operand.width()));
            format!("(ite {is_lower} {} {})", look_up(lower, operand, width), look_up(upper, operand, width))
        }
        _ => literal(rows[0].result, width),
    }
}

fn on_floats(operator: FloatOperator, format: Format, operands: &[String]) -> String {
    let read_as = |format: Format| {
        let floats: Vec<String> = operands.iter().map(|bits| format!("((_ to_fp {}) {bits})", sizes(format))).collect();
        floats.join(" ")
    };
    let result = match operator {
        FloatOperator::Add => format!("(fp.add RNE {})", read_as(format)),
        FloatOperator::Sub => format!("(fp.sub RNE {})", read_as(format)),
        FloatOperator::Mul => format!("(fp.mul RNE {})", read_as(format)),
        FloatOperator::Div => format!("(fp.div RNE {})", read_as(format)),
        FloatOperator::Sqrt => format!("(fp.sqrt RNE {})", read_as(format)),
        FloatOperator::Fma => format!("(fp.fma RNE {})", read_as(format)),
        // Z3 4.8 rounds wrongly if the exponent is as wide as the significand. Each step of this detour is exact.
        FloatOperator::ToIntegral(rounding) if format == Format::BF16 => {
            let wide = format!("((_ to_fp {}) RNE {})", sizes(Format::F32), read_as(format));
            format!("((_ to_fp {}) RNE (fp.roundToIntegral {} {wide}))", sizes(format), mode(rounding))
        }
        FloatOperator::ToIntegral(rounding) => format!("(fp.roundToIntegral {} {})", mode(rounding), read_as(format)),
        FloatOperator::Convert(from, rounding) => {
            format!("((_ to_fp {}) {} {})", sizes(format), mode(rounding), read_as(from))
        }
        FloatOperator::FromUnsigned => format!("((_ to_fp_unsigned {}) RNE {})", sizes(format), operands[0]),
        FloatOperator::Rem => unreachable!("a remainder is always opaque"),
    };
    let nan = literal(format.quiet_nan(), format.width());
    format!("(let ((float {result})) (ite (fp.isNaN float) {nan} (fp.to_ieee_bv float)))")
}

fn sizes(format: Format) -> String {
    format!("{} {}", format.exponent_width(), format.fraction_width() + 1)
}

fn mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::NearestEven => "RNE",
        Rounding::NearestAway => "RNA",
        Rounding::Down => "RTN",
        Rounding::Up => "RTP",
        Rounding::TowardZero => "RTZ",
    }
}

fn bit_vector(width: u32) -> String {
    format!("(_ BitVec {width})")
}

fn literal(bits: u128, width: u32) -> String {
    format!("(_ bv{bits} {width})")
}

fn read_literal(word: &str) -> Option<u128> {
    match word.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => word.parse::<bool>().ok().map(u128::from),
    }
}

/// A term in its own sort.
fn name(term: Term) -> String {
    match (term.as_constant(), term.width()) {
        (Some(bit), 1) => (bit == 1).to_string(),
        (Some(bits), width) => literal(bits, width),
        (None, _) => format!("t{}", term.0),
    }
}

/// A term as a `BitVec`.
fn bits(term: Term) -> String {
    if term.width() == 1 { format!("(ite {} #b1 #b0)", name(term)) } else { name(term) }
}

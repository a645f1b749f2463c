//! The runner's functions that `convert-arith-to-apfloat` calls. Each takes the number of a format, and floats as bits.

use super::elementwise::all_bits;
use crate::float::{Float, FloatOp};
use crate::operands::as_scalar;
use crate::stop::{Result, unsupported};
use crate::{Int, Scalar, Value};
use plumb_ir::FloatKind;
use rustc_apfloat::Round;

pub const APFLOAT_PREFIX: &str = "_mlir_apfloat_";

const ARITHMETIC: [(&str, FloatOp); 8] = [
    ("add", FloatOp::Add),
    ("subtract", FloatOp::Sub),
    ("multiply", FloatOp::Mul),
    ("divide", FloatOp::Div),
    ("minimum", FloatOp::Minimum),
    ("maximum", FloatOp::Maximum),
    ("minnum", FloatOp::MinNum),
    ("maxnum", FloatOp::MaxNum),
];

const OTHERS: [&str; 6] = ["remainder", "neg", "compare", "convert", "convert_to_int", "convert_from_int"];

/// Their names, less the prefix.
pub fn apfloat_functions() -> impl Iterator<Item = &'static str> {
    ARITHMETIC.iter().map(|row| row.0).chain(OTHERS)
}

/// As `llvm::APFloat::Semantics` numbers them.
fn format(number: u128) -> Result<FloatKind> {
    const FIRST_OF_EIGHT_BITS: usize = 7;
    let number = number as usize;
    let byte = || FloatKind::of_eight_bits().nth(number.checked_sub(FIRST_OF_EIGHT_BITS)?);
    FloatKind::NATIVE.get(number).copied().or_else(byte).map_or_else(|| unsupported("this format of floats"), Ok)
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Result<Scalar> {
    let bits = match all_bits(&arguments.iter().map(as_scalar).collect::<Result<Vec<_>>>()?) {
        Ok(bits) => bits,
        Err(indefinite) => return Ok(indefinite),
    };
    let kind = format(bits.first().copied().unwrap_or(u128::MAX))?;
    let float = |bits: u128| Float { bits: Int::new(bits, kind.width()).unsigned(), kind };
    let operation = ARITHMETIC.iter().find(|row| row.0 == name).map(|row| row.1);
    Ok(match (name, operation, &bits[1..]) {
        (_, Some(operation), &[a, b]) => operation.apply(float(a), float(b)).map_or(Scalar::Unspecified, Scalar::from),
        // It is that of IEEE 754, whose quotient is rounded to the nearest, and not `fmod`.
        ("remainder", _, &[a, b]) => Scalar::Bits(kind.encode(libm::remainder(float(a).value(), float(b).value()))),
        ("neg", _, &[a]) => float(a).negated().into(),
        // As in `APFloat::cmpResult`, less, equal, greater and unordered are 0 to 3.
        ("compare", _, &[a, b]) => {
            Scalar::Bits(float(a).value().partial_cmp(&float(b).value()).map_or(3, |order| (order as i8 + 1) as u128))
        }
        ("convert", _, &[to, a]) => float(a).convert(format(to)?, Round::NearestTiesToEven).into(),
        ("convert_to_int", _, &[width @ 1..=64, unsigned, a]) => {
            float(a).to_int(unsigned == 0, width as u32).map_or(Scalar::Unspecified, Scalar::from)
        }
        ("convert_from_int", _, &[width @ 1..=64, unsigned, a]) => {
            Float::from_int(Int::new(a, width as u32), unsigned == 0, kind).into()
        }
        _ => return unsupported(format!("this call of @{APFLOAT_PREFIX}{name}")),
    })
}

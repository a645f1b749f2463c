//! How one observation departs from another.

use crate::observation::Place;
use plumb_ir::Strided;
use plumb_oracle::{Call, Datum, Number};
use plumb_sandbox::Death;
use std::fmt::{self, Display};

/// Positions count from 0.
#[derive(Clone, Debug)]
pub enum Difference {
    Printed {
        position: usize,
        expected: Number,
        actual: Number,
    },
    OutputLength {
        expected: usize,
        actual: usize,
    },
    /// A call of a function with no body is missing, one too many, or another.
    Call {
        position: usize,
        expected: Option<Call>,
        actual: Option<Call>,
    },
    Result {
        position: usize,
        expected: Datum,
        actual: Datum,
    },
    /// `actual` is `None` if the buffer has been freed.
    Buffer {
        argument: usize,
        expected: Datum,
        actual: Option<Datum>,
    },
    Died(Box<Death>),
    /// A device's own account of the memory that a kernel has left, or of its death.
    OnDevice(String),
}

fn first_wrong_element(expected: &Datum, actual: &Datum) -> Option<usize> {
    let mut pairs = expected.elements.iter().zip(&actual.elements);
    pairs.position(|(expected, &actual)| !expected.allows(actual)).filter(|_| expected.shape == actual.shape)
}

impl Difference {
    /// That of the first wrong number, if it is a number that is wrong.
    pub fn place(&self) -> Option<Place> {
        match self {
            Self::Printed { position, .. } => Some(Place::Printed(*position)),
            Self::Result { position, expected, actual } => {
                Some(Place::Result { result: *position, element: first_wrong_element(expected, actual)? })
            }
            Self::Buffer { argument, expected, actual } => {
                Some(Place::Buffer { argument: *argument, element: first_wrong_element(expected, actual.as_ref()?)? })
            }
            Self::OutputLength { .. } | Self::Call { .. } | Self::Died(_) | Self::OnDevice(_) => None,
        }
    }

    /// In words. Of a result, which may be long, they give only the first wrong element or the shape.
    pub(crate) fn closely(&self) -> String {
        let Self::Result { position, expected, actual } = self else { return self.to_string() };
        let [right_shape, shape] = [expected, actual].map(|datum| datum.shape.as_deref().unwrap_or_default());
        let Some(element) = first_wrong_element(expected, actual) else {
            return format!("result {} has the shape {shape:?}, not {right_shape:?}", position + 1);
        };
        let strides = Strided::row_major(shape).strides;
        let index: Vec<i64> = strides.iter().zip(shape).map(|(stride, size)| element as i64 / stride % size).collect();
        let [right, wrong] = [expected, actual].map(|datum| datum.elements[element]);
        format!("result {} is {wrong} at {index:?}, not {right}", position + 1)
    }
}

fn short(value: &impl Display) -> String {
    format!("{:.200}", value.to_string())
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Printed { position, expected, actual } => {
                write!(f, "{} is {actual}, not {expected}", Place::Printed(*position))
            }
            Self::OutputLength { expected, actual } => {
                write!(f, "the output has {actual} number{}, not {expected}", if *actual == 1 { "" } else { "s" })
            }
            Self::Call { position, expected, actual } => {
                write!(f, "external call {}", position + 1)?;
                match (expected.as_ref().map(short), actual.as_ref().map(short)) {
                    (Some(right), Some(wrong)) if right == wrong => write!(f, ", {right}, has moved past a print"),
                    (Some(right), Some(wrong)) => write!(f, " is {wrong}, not {right}"),
                    (Some(right), None) => write!(f, ", {right}, is not made"),
                    (None, wrong) => write!(f, ", {}, is one too many", wrong.unwrap_or_default()),
                }
            }
            Self::Result { position, expected, actual } => {
                write!(f, "result {} is {}, not {}", position + 1, short(actual), short(expected))
            }
            Self::Buffer { argument, expected, actual: Some(actual) } => {
                write!(f, "the buffer of argument {} holds {}, not {}", argument + 1, short(actual), short(expected))
            }
            Self::Buffer { argument, actual: None, .. } => {
                write!(f, "the buffer of argument {} is freed", argument + 1)
            }
            Self::Died(death) => write!(f, "the program {death}"),
            Self::OnDevice(account) => f.write_str(account),
        }
    }
}

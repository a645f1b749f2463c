//! What a device is to do for one case, and whether it has left the right bytes.

use crate::Failure;
use plumb_lowering::{Card, Target};
use plumb_oracle::{Argument, Buffer, Contents, Launch};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub target: Target,
    /// The PTX or the SPIR-V binary of each GPU module.
    pub code: BTreeMap<String, Contents>,
    /// Each starts from the memory that the oracle had before it.
    pub launches: Vec<Launch>,
}

/// For each launch, what each of its buffers holds afterwards.
pub type Memory = Vec<Vec<Contents>>;

impl Work {
    /// The code of a launch's module. A launch with an argument that points outside its buffers is refused.
    pub(crate) fn code_of(&self, launch: &Launch) -> Result<Vec<u8>, Failure> {
        let is_in_bounds = |argument: &Argument| match *argument {
            Argument::Address { buffer, offset } => {
                launch.buffers.get(buffer).is_some_and(|buffer| offset <= buffer.before.0.len() as u64)
            }
            Argument::Bytes(_) => true,
        };
        match self.code.get(&launch.module) {
            Some(code) if launch.arguments.iter().all(is_in_bounds) => Ok(concrete_bytes(code)),
            _ => Err(Failure::Refused(format!("the launch of @{} lacks its code or a buffer", launch.kernel))),
        }
    }

    /// The card that its PTX is made for.
    pub fn card(&self) -> Option<Card> {
        Card::needed_by(&String::from_utf8_lossy(&concrete_bytes(self.code.values().next()?)))
    }

    /// Whether a device is given the same for both, whatever each expects of it.
    pub fn gives_the_same_as(&self, other: &Self) -> bool {
        let given = |launch: &Launch| {
            let memory: Vec<Contents> = launch.buffers.iter().map(|buffer| buffer.before.clone()).collect();
            (launch.kernel.clone(), launch.grid, launch.arguments.clone(), memory)
        };
        self.code == other.code && self.launches.iter().map(given).eq(other.launches.iter().map(given))
    }

    /// Says where the memory is not what the oracle expects, if it is anywhere.
    pub fn mismatch(&self, memory: &Memory) -> Option<String> {
        for (launch, buffers) in self.launches.iter().zip(memory) {
            for (number, (expected, actual)) in launch.buffers.iter().zip(buffers).enumerate() {
                if let Some(Wrong { offset, actual, expected }) =
                    wrong_word(expected, actual).or_else(|| wrong_float(expected, actual))
                {
                    let kernel = &launch.kernel;
                    return Some(format!(
                        "@{kernel} leaves {actual} at byte {offset} of its buffer {number}, not {expected}"
                    ));
                }
            }
        }
        None
    }
}

struct Wrong {
    offset: usize,
    actual: String,
    expected: String,
}

/// As a number, with its highest byte first.
fn in_hexadecimal(bytes: &[Option<u8>]) -> String {
    format!("0x{}", String::from(Contents(bytes.iter().rev().copied().collect())))
}

fn wrong_word(expected: &Buffer, actual: &Contents) -> Option<Wrong> {
    const WORD: usize = 4;
    let mut pairs = expected.after.0.iter().zip(&actual.0);
    let wrong_byte = pairs.position(|(expected, actual)| expected.is_some() && expected != actual)?;
    let offset = wrong_byte / WORD * WORD;
    let word = |contents: &Contents| in_hexadecimal(&contents.0[offset..contents.0.len().min(offset + WORD)]);
    Some(Wrong { offset, actual: word(actual), expected: word(&expected.after) })
}

fn wrong_float(expected: &Buffer, actual: &Contents) -> Option<Wrong> {
    expected.bounds.iter().find_map(|bound| {
        let offset = bound.offset as usize;
        let float = actual.0.get(offset..)?.get(..bound.low.0.len())?;
        let expected = format!("a float from {} to {}", in_hexadecimal(&bound.low.0), in_hexadecimal(&bound.high.0));
        let is_within = (rank(&bound.low.0)?..=rank(&bound.high.0)?).contains(&rank(float)?);
        (!is_within).then(|| Wrong { offset, actual: in_hexadecimal(float), expected })
    })
}

/// A number that orders floats of any one kind by their values. Both zeros get 0, and a NaN lies beyond an infinity.
fn rank(float: &[Option<u8>]) -> Option<i128> {
    let bits = float.iter().rev().take(8).try_fold(0, |high, &byte| Some(high << 8 | i128::from(byte?)))?;
    let sign = 1 << (8 * float.len().clamp(1, 8) - 1);
    Some(if bits & sign == 0 { bits } else { sign - bits })
}

/// The bytes to give a device. An unspecified byte becomes a pattern that no program is likely to compute.
pub(crate) fn concrete_bytes(contents: &Contents) -> Vec<u8> {
    contents.0.iter().map(|byte| byte.unwrap_or(0xA5)).collect()
}

pub(crate) fn definite(bytes: &[u8]) -> Contents {
    Contents(bytes.iter().copied().map(Some).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use plumb_oracle::Bound;

    #[test]
    fn a_float_that_is_only_bounded_must_lie_within_its_bounds() {
        let bytes = |float: f32| definite(&float.to_le_bytes());
        let bounds = vec![Bound { offset: 0, low: bytes(-0.5), high: bytes(0.25) }];
        let expected = Buffer { after: Contents(vec![None; 4]), bounds, ..Buffer::default() };
        let is_right = |float| wrong_float(&expected, &bytes(float)).is_none();
        assert!([-0.5, -0.0, 0.0, 0.25].into_iter().all(is_right));
        assert!(![-0.51, 0.26, f32::NAN, -f32::NAN, f32::INFINITY].into_iter().any(is_right));
    }
}

//! Why a program is undefined, and why a value is poison.
//!
//! Each kind is a row with two texts. The `message` is for people: it follows the name of the op, and may be reworded.
//! The `signature` goes into the ids of findings, which users keep in their lists of known faults, so it never changes.

/// Declares an enum with one variant for each row. Both texts of a row can use its fields.
macro_rules! reasons {
    (
        $(#[$doc:meta])*
        pub enum $name:ident {
            $($kind:ident $({ $($field:ident: $ty:ty),* })? message: $message:literal, signature: $signature:expr;)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name {
            $($kind $({ $($field: $ty),* })?),*
        }

        impl $name {
            /// The name of every variant.
            pub const KINDS: &[&str] = &[$(stringify!($kind)),*];

            /// The name of its variant.
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$kind { .. } => stringify!($kind)),*
                }
            }

            /// The frozen text that stands for it in the id of a finding.
            #[allow(unused_variables)]
            pub fn signature(&self) -> String {
                match self {
                    $(Self::$kind $({ $($field),* })? => $signature.into()),*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                match self {
                    $(Self::$kind $({ $($field),* })? => write!(f, $message)),*
                }
            }
        }
    };
}

mod poison;
mod undefined;

pub use poison::PoisonReason;
pub use undefined::Undefined;

/// The first lower-case words of a text that the program itself holds, outside of quotes. They tell one assertion
/// from another, and leave out its numbers and names.
fn plain_words(text: &str) -> String {
    let unquoted: String = format!("{text:?}").split(['\'', '`']).step_by(2).collect();
    let is_plain = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    unquoted.split(' ').filter(is_plain).take(6).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_are_those_of_released_ids() {
        let signatures = [
            (Undefined::DivisionByZero.signature(), "divides by zero"),
            (Undefined::IndexOutOfBounds { indices: vec![4], shape: vec![4] }.signature(), "is out of index in shape"),
            (
                Undefined::WriteOutOfBounds { length: 4, offset: -4, size: 8 }.signature(),
                "writes bytes at offset of an",
            ),
            (Undefined::RaceWithinWorkgroup.signature(), "races with another no barrier between"),
            (Undefined::FalseLocalSize { threads: [1, 1, 1] }.signature(), "launches blocks of against the"),
            (Undefined::FailedAssertion { text: "^ size `n` is not 4 here".into() }.signature(), "size is not"),
            (PoisonReason::UninitializedMemory.signature(), "leaves its memory uninitialized"),
            (PoisonReason::ProductWraps { lhs: 2, rhs: -1 }.signature(), "wraps on"),
            (PoisonReason::DifferenceWraps { lhs: 0, rhs: 1 }.signature(), "wraps on -"),
            (PoisonReason::FloatOutOfRange { value: f64::INFINITY, width: 8 }.signature(), "cannot fit inf in bits"),
            (PoisonReason::FloatOutOfRange { value: f64::NAN, width: 8 }.signature(), "cannot fit in bits"),
        ];
        for (actual, released) in signatures {
            assert_eq!(actual, released);
        }
    }
}

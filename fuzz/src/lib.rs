//! What connects a target to libFuzzer: its input, its mutator, and counters for what the compiler did.

pub use plumb_campaign::FuzzTarget;
use plumb_generator::inputs;
pub use plumb_lowering::Target;

/// More than a night reaches of the features, which are folded onto these. libFuzzer clears and scans them for each input.
const COUNTERS: usize = 1 << 17;

/// Enough for the longest program.
const INPUT_BYTES: usize = 4_096;

/// libFuzzer takes each byte of this section for an edge of coverage, and clears them before each input.
#[used]
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static mut FEATURES: [u8; COUNTERS] = [0; COUNTERS];

pub fn examine(target: FuzzTarget, bytes: &[u8]) {
    for feature in target.examine(bytes) {
        // SAFETY: the position is within the array, and only libFuzzer's main thread touches it.
        unsafe { (&raw mut FEATURES).cast::<u8>().add(feature as usize % COUNTERS).write_volatile(1) };
    }
}

pub fn show(target: FuzzTarget, bytes: &[u8], f: &mut std::fmt::Formatter) -> std::fmt::Result {
    f.write_str(&target.text(bytes).unwrap_or_else(|error| format!("error: {error}")))
}

/// Half of the inputs are new, and most others are mutated statement by statement.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let random = &mut inputs::random_for(seed.into(), 0);
    // `tmin` asks for something shorter.
    let kept = match random.u8(..8) {
        _ if max_size <= size && max_size < INPUT_BYTES => None,
        0 => None,
        1..4 => Some(size),
        _ => Some(0),
    };
    let Some(kept) = kept else { return libfuzzer_sys::fuzzer_mutate(data, size, max_size) };
    let mut bytes = data[..kept].to_vec();
    inputs::mutate(&mut bytes, max_size.min(INPUT_BYTES), random);
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}

/// Defines the entry points of a target.
#[macro_export]
macro_rules! target {
    ($target:expr) => {
        struct Input<'a>(&'a [u8]);

        impl<'a> libfuzzer_sys::arbitrary::Arbitrary<'a> for Input<'a> {
            fn arbitrary(
                bytes: &mut libfuzzer_sys::arbitrary::Unstructured<'a>,
            ) -> libfuzzer_sys::arbitrary::Result<Self> {
                bytes.bytes(bytes.len()).map(Self)
            }
        }

        impl std::fmt::Debug for Input<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                $crate::show($target, self.0, f)
            }
        }

        libfuzzer_sys::fuzz_target!(|input: Input| $crate::examine($target, input.0));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(data, size, max_size, seed)
        });
    };
}

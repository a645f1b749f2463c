//! What connects a target to libFuzzer: its input, its mutator, and counters for what the compiler did.

pub use plumb_campaign::FuzzTarget;
use plumb_generator::inputs;
pub use plumb_lowering::Target;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// A few times the blocks that a night reaches, which are hashed onto these. libFuzzer clears and scans them for each input.
const COUNTERS: usize = 1 << 20;

/// Enough for most programs, and for the longest. libFuzzer keeps its whole corpus in memory.
const INPUT_BYTES: [usize; 2] = [1_024, 4_096];

/// With so many features, libFuzzer's entropic schedule takes more time than the cases do. And if it counted how often
/// each edge of the generator is taken, it would keep nearly every input.
const DEFAULT_FLAGS: [&str; 2] = ["-entropic=0", "-use_counters=0"];

/// libFuzzer takes each byte of this section for an edge of coverage, and clears them before each input.
#[used]
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static mut FEATURES: [u8; COUNTERS] = [0; COUNTERS];

pub fn initialize() {
    add_default_flags();
    // libFuzzer's hook aborts. Without it, a panic of our own costs one case, as it does in a campaign.
    drop(std::panic::take_hook());
}

/// Starts the program anew with the default flags that are not given, since libFuzzer has no other way to set them.
fn add_default_flags() {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let is_given = |flag: &&str| {
        let name = flag.trim_end_matches(|c| c != '=').as_bytes();
        arguments.iter().any(|argument| argument.as_encoded_bytes().starts_with(name))
    };
    let missing: Vec<&str> = DEFAULT_FLAGS.into_iter().filter(|flag| !is_given(flag)).collect();
    if !missing.is_empty() {
        let error = Command::new(&arguments[0]).args(&missing).args(&arguments[1..]).exec();
        eprintln!("warning: running without {}: {error}", missing.join(" "));
    }
}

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
        _ if max_size <= size && max_size < INPUT_BYTES[1] => None,
        0 => None,
        1..4 => Some(size),
        _ => Some(0),
    };
    let Some(kept) = kept else { return libfuzzer_sys::fuzzer_mutate(data, size, max_size) };
    let mut bytes = data[..kept].to_vec();
    let length = INPUT_BYTES[usize::from(random.u8(..8) == 0)];
    inputs::mutate(&mut bytes, max_size.min(length), random);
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

        libfuzzer_sys::fuzz_target!(init: $crate::initialize(), |input: Input| $crate::examine($target, input.0));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(data, size, max_size, seed)
        });
    };
}

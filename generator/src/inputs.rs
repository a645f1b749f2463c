//! The bytes that cases are made from: random ones, and mutants of earlier ones.

use crate::Config;
use crate::config::{BYTES_PER_OP, PLAN_BYTES};
use crate::draws::{CHUNK, CHUNKS_OF_THE_OUTLINE};
use fastrand::Rng;

/// Where the first chunk after the outline begins.
const STATEMENTS: usize = PLAN_BYTES + CHUNKS_OF_THE_OUTLINE * CHUNK;

/// Most programs end before they have used more chunks than this, and an edit further on would change nothing.
const USUAL_STATEMENTS: usize = 16;

/// Seeds that are close together must not give overlapping series, so the seed is scrambled first.
pub fn random_for(seed: u64, number: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(Rng::with_seed(seed).u64(..) ^ number).u64(..))
}

/// The bytes of case `number` of an unguided campaign.
pub fn numbered(seed: u64, number: u64, config: &Config) -> Vec<u8> {
    let mut bytes = vec![0; PLAN_BYTES + BYTES_PER_OP * config.ops.end()];
    random_for(seed, number).fill(&mut bytes);
    bytes
}

/// Gives the program other passes, or changes, adds or removes a few statements. It ends up `length` bytes long.
pub fn mutate(bytes: &mut Vec<u8>, length: usize, random: &mut Rng) {
    let chunks = (bytes.len().saturating_sub(STATEMENTS) / CHUNK).min(USUAL_STATEMENTS);
    let edits = if chunks == 0 { 0 } else { random.usize(..4) };
    for _ in 0..edits {
        let start = (STATEMENTS + CHUNK * random.usize(..chunks)).min(bytes.len());
        edit_chunk(bytes, start, random);
    }
    bytes.extend(random_bytes(random, length.saturating_sub(bytes.len())));
    bytes.truncate(length);
    if edits == 0 || random.bool() {
        redraw_passes(bytes, random);
    }
}

/// Removes the chunk at `start`, puts a new chunk or a copy before it, or changes some of its bytes.
fn edit_chunk(bytes: &mut Vec<u8>, start: usize, random: &mut Rng) {
    let chunk = start..(start + CHUNK).min(bytes.len());
    match random.u8(..6) {
        0 => {
            bytes.drain(chunk);
        }
        1 => {
            bytes.splice(start..start, random_bytes(random, CHUNK));
        }
        2 => {
            bytes.splice(start..start, bytes[chunk].to_vec());
        }
        _ => {
            // The first two bytes choose the recipe, which stays.
            for byte in bytes[chunk].iter_mut().skip(2) {
                if random.u8(..8) == 0 {
                    *byte = random.u8(..);
                }
            }
        }
    }
}

fn random_bytes(random: &mut Rng, count: usize) -> Vec<u8> {
    std::iter::repeat_with(|| random.u8(..)).take(count).collect()
}

pub(crate) fn redraw_passes(bytes: &mut [u8], random: &mut Rng) {
    // The plan's last two bytes choose the target, which stays.
    let end = bytes.len().min(PLAN_BYTES - 2);
    random.fill(&mut bytes[..end]);
}

/// The passes and the outline of `parent`, with the statements of `fresh`.
pub(crate) fn with_outline_of(parent: &[u8], fresh: &[u8]) -> Vec<u8> {
    let kept = STATEMENTS.min(parent.len()).min(fresh.len());
    [&parent[..kept], &fresh[kept..]].concat()
}

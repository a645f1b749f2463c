//! The functions and basic blocks of an x86-64 ELF file. `.eh_frame` has every function, even of a stripped one.

use crate::cache::cached;
use crate::{Error, at};
use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};
use object::{Architecture, Object, ObjectSection};
use rustc_hash::{FxBuildHasher, FxHasher};
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::path::Path;

/// All positions are offsets in the file.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Code {
    /// In the order of the file.
    pub functions: Vec<Function>,
    /// Where each block begins, in order.
    pub blocks: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Function {
    pub address: u64,
    pub bytes: Range<u32>,
    pub shape: Shape,
}

/// A hash of the lengths of a function's instructions. Linking does not change it.
pub(crate) type Shape = u64;

impl Code {
    pub fn of(path: &Path) -> Result<Self, Error> {
        cached(path, "blocks", || at(path, Self::read(&at(path, std::fs::read(path))?)))
    }

    fn read(bytes: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let file = object::File::parse(bytes)?;
        if file.architecture() != Architecture::X86_64 {
            return Err("it is not for x86-64".into());
        }
        let text = file.section_by_name(".text").ok_or("it has no code")?;
        let (text_offset, _) = text.file_range().ok_or("it has no code")?;
        let mut code = Self::default();
        for (address, length) in function_bounds(&file)? {
            let Some(body) = text.data_range(address, length)? else { continue };
            let Some(instructions) = decode(body) else { continue };
            let start = u32::try_from(text_offset + address - text.address())?;
            code.blocks.extend(block_starts(&instructions).into_iter().map(|within| start + within));
            let bytes = start..start + u32::try_from(length)?;
            code.functions.push(Function { address, bytes, shape: shape_of(&instructions) });
        }
        Ok(code)
    }

    /// It is the same for all copies of one build.
    pub fn identity(&self) -> u64 {
        FxBuildHasher.hash_one(&self.blocks)
    }

    pub fn blocks_of(&self, function: &Function) -> &[u32] {
        let position = |offset| self.blocks.partition_point(|&block| block < offset);
        &self.blocks[position(function.bytes.start)..position(function.bytes.end)]
    }
}

/// The address and the length of each function, in order.
fn function_bounds(file: &object::File) -> Result<Vec<(u64, u64)>, Box<dyn std::error::Error>> {
    let section = file.section_by_name(".eh_frame").ok_or("it has no unwind tables")?;
    let frames = EhFrame::new(section.data()?, LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(section.address());
    let mut bounds = Vec::new();
    let mut entries = frames.entries(&bases);
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let description = partial.parse(EhFrame::cie_from_offset)?;
            bounds.push((description.initial_address(), description.len()));
        }
    }
    bounds.sort_unstable();
    // A linker that folds identical functions may leave an entry for each.
    bounds.dedup_by_key(|(address, _)| *address);
    Ok(bounds)
}

/// `None` if there is data among the code, where a breakpoint would do harm.
pub(crate) fn decode(body: &[u8]) -> Option<Vec<Instruction>> {
    let instructions: Vec<Instruction> = Decoder::new(64, body, DecoderOptions::NONE).into_iter().collect();
    (!instructions.iter().any(Instruction::is_invalid)).then_some(instructions)
}

pub(crate) fn shape_of(instructions: &[Instruction]) -> Shape {
    let mut hasher = FxHasher::default();
    for instruction in instructions {
        hasher.write_usize(instruction.len());
    }
    hasher.finish()
}

/// A block begins at the entry, at the target of a jump, and after a jump or a return. Padding is no block.
fn block_starts(instructions: &[Instruction]) -> Vec<u32> {
    let is_direct_jump = |instruction: &&Instruction| {
        instruction.flow_control() != FlowControl::Call && instruction.op0_kind() == OpKind::NearBranch64
    };
    let mut targets: Vec<u64> = instructions.iter().filter(is_direct_jump).map(Instruction::near_branch64).collect();
    targets.sort_unstable();
    let mut starts = Vec::new();
    let mut begins_a_block = true;
    for instruction in instructions {
        begins_a_block |= targets.binary_search(&instruction.ip()).is_ok();
        if matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3) {
            continue;
        }
        if begins_a_block {
            starts.push(instruction.ip32());
        }
        begins_a_block =
            !matches!(instruction.flow_control(), FlowControl::Next | FlowControl::Call | FlowControl::IndirectCall);
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_begin_at_targets_and_after_jumps_but_not_after_calls_or_in_padding() {
        let body: &[&[u8]] = &[
            &[0x85, 0xff],             //  0: test edi, edi
            &[0x74, 0x07],             //  2: je 11
            &[0xe8, 0x00, 0, 0, 0x00], //  4: call
            &[0xff, 0xc0],             //  9: inc eax
            &[0xc3],                   // 11: ret
            &[0x90],                   // 12: nop
            &[0xc3],                   // 13: ret, as a table of jumps would reach it
            &[0xcc],                   // 14: int3
        ];
        assert_eq!(block_starts(&decode(&body.concat()).unwrap()), [0, 4, 11, 13]);
    }

    #[test]
    fn a_function_with_data_in_it_is_left_alone() {
        assert!(decode(&[0xc3, 0x06]).is_none());
    }
}

//! Taking out the structures that are built only to be taken apart, as most descriptors of memrefs are.
//!
//! LLVM's quick instruction selector leaves a block with an `insertvalue` to the slow one. No value changes: a field
//! gives way only to the very value that was put there.

use inkwell::llvm_sys::LLVMOpcode::{self, LLVMExtractValue, LLVMInsertValue};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::module::Module;
use inkwell::values::AsValueRef;
use std::iter::successors;

/// In a block that nothing reaches, an instruction may use itself.
const LONGEST_CHAIN: usize = 256;

pub(crate) fn forward_fields(module: &Module) {
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let instructions: Vec<_> =
        blocks.flat_map(|block| block.get_instructions()).map(|own| own.as_value_ref()).collect();
    // SAFETY: each is an instruction of the module. It is erased only when nothing uses it, and not looked at again.
    unsafe {
        for &extraction in instructions.iter().filter(|&&own| is(own, LLVMExtractValue)) {
            if let Some(field) = field(extraction).filter(|&field| field != extraction) {
                LLVMReplaceAllUsesWith(extraction, field);
            }
        }
        for &own in instructions.iter().rev() {
            if (is(own, LLVMInsertValue) || is(own, LLVMExtractValue)) && LLVMGetFirstUse(own).is_null() {
                LLVMInstructionEraseFromParent(own);
            }
        }
    }
}

/// The value that was put where this `extractvalue` reads, if it was put there whole.
unsafe fn field(extraction: LLVMValueRef) -> Option<LLVMValueRef> {
    // SAFETY: both kinds of instruction have indices, and the aggregate as their first operand.
    unsafe {
        let path = |own| std::slice::from_raw_parts(LLVMGetIndices(own), LLVMGetNumIndices(own) as usize);
        let earlier = |&own: &LLVMValueRef| Some(LLVMGetOperand(own, 0)).filter(|&own| is(own, LLVMInsertValue));
        let overlaps = |&own: &LLVMValueRef| path(own).iter().zip(path(extraction)).all(|(a, b)| a == b);
        let insertion = successors(earlier(&extraction), earlier).take(LONGEST_CHAIN).find(overlaps)?;
        (path(insertion) == path(extraction)).then(|| LLVMGetOperand(insertion, 1))
    }
}

unsafe fn is(value: LLVMValueRef, opcode: LLVMOpcode) -> bool {
    // SAFETY: only an instruction is asked for its opcode.
    unsafe { !LLVMIsAInstruction(value).is_null() && LLVMGetInstructionOpcode(value) == opcode }
}

//! Forwarding the operands of `insertvalue` to the users of `extractvalue`, which removes most descriptors of memrefs.
//!
//! LLVM's fast instruction selector leaves a block with an `insertvalue` to the slow one. No value changes, since an
//! `extractvalue` is replaced only by the very value that was inserted at its indices.

use inkwell::llvm_sys::LLVMOpcode::{self, LLVMExtractValue, LLVMInsertValue};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::module::Module;
use inkwell::values::AsValueRef;

/// The search along a chain of `insertvalue` is bounded, since in an unreachable block an instruction may use itself.
const LONGEST_CHAIN: usize = 256;

pub(crate) fn forward_fields(module: &Module) {
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let instructions: Vec<_> =
        blocks.flat_map(|block| block.get_instructions()).map(|instruction| instruction.as_value_ref()).collect();
    // SAFETY: each is an instruction of the module. It is erased only when nothing uses it, and not looked at again.
    unsafe {
        for &instruction in &instructions {
            if is(instruction, LLVMExtractValue)
                && let Some(field) = field(instruction)
                && field != instruction
            {
                LLVMReplaceAllUsesWith(instruction, field);
            }
        }
        for &instruction in instructions.iter().rev() {
            if (is(instruction, LLVMInsertValue) || is(instruction, LLVMExtractValue))
                && LLVMGetFirstUse(instruction).is_null()
            {
                LLVMInstructionEraseFromParent(instruction);
            }
        }
    }
}

/// The value that was put where this `extractvalue` reads, if it was put there whole.
unsafe fn field(extraction: LLVMValueRef) -> Option<LLVMValueRef> {
    // SAFETY: both kinds of instruction have indices, and the aggregate as their first operand.
    unsafe {
        let indices = |value| std::slice::from_raw_parts(LLVMGetIndices(value), LLVMGetNumIndices(value) as usize);
        let wanted = indices(extraction);
        let mut aggregate = LLVMGetOperand(extraction, 0);
        for _ in 0..LONGEST_CHAIN {
            if !is(aggregate, LLVMInsertValue) {
                return None;
            }
            let written = indices(aggregate);
            if written == wanted {
                return Some(LLVMGetOperand(aggregate, 1));
            }
            // This insertion writes a part of the field, or something larger that holds it.
            if written.starts_with(wanted) || wanted.starts_with(written) {
                return None;
            }
            aggregate = LLVMGetOperand(aggregate, 0);
        }
        None
    }
}

unsafe fn is(value: LLVMValueRef, opcode: LLVMOpcode) -> bool {
    // SAFETY: only an instruction is asked for its opcode.
    unsafe { !LLVMIsAInstruction(value).is_null() && LLVMGetInstructionOpcode(value) == opcode }
}

//! A function that calls the entry, whatever its signature.
//!
//! It takes two arrays of 128-bit slots. It builds the arguments from the first, and takes the result apart into the
//! second. Each scalar, each pointer and each lane of a vector has a slot.

use inkwell::AddressSpace;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::types::{BasicTypeEnum, IntType};
use inkwell::values::{AggregateValueEnum, BasicValue, BasicValueEnum, FunctionValue, PointerValue};

pub(crate) const TRAMPOLINE: &str = "plumb.trampoline";

/// How many slots the arguments and the result of a function take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SlotCounts {
    pub arguments: usize,
    pub results: usize,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TrampolineError {
    #[error("the entry takes or returns a type that cannot be passed")]
    Type,
    #[error(transparent)]
    Builder(#[from] BuilderError),
}

type Result<T> = std::result::Result<T, TrampolineError>;

/// The slots of one array, in order.
struct Slots<'b> {
    context: &'static Context,
    builder: &'b Builder<'static>,
    layout: &'b TargetData,
    array: PointerValue<'static>,
    used: usize,
}

pub(crate) fn add_trampoline(
    context: &'static Context,
    module: &Module<'static>,
    layout: &TargetData,
    entry: FunctionValue<'static>,
) -> Result<SlotCounts> {
    let pointer = context.ptr_type(AddressSpace::default());
    let trampoline = module.add_function(TRAMPOLINE, context.void_type().fn_type(&[pointer.into(); 2], false), None);
    let builder = &context.create_builder();
    builder.position_at_end(context.append_basic_block(trampoline, ""));
    let arrays = trampoline.get_params();
    let slots =
        |position: usize| Slots { context, builder, layout, array: arrays[position].into_pointer_value(), used: 0 };
    let mut arguments = slots(0);
    let mut results = slots(1);
    let mut values = Vec::new();
    for parameter in entry.get_param_iter() {
        values.push(arguments.load(parameter.get_type())?.into());
    }
    let call = builder.build_call(entry, &values, "")?;
    call.set_call_convention(entry.get_call_conventions());
    if let Some(result) = call.try_as_basic_value().basic() {
        results.store(result)?;
    }
    builder.build_return(None)?;
    Ok(SlotCounts { arguments: arguments.used, results: results.used })
}

impl Slots<'_> {
    fn next(&mut self) -> Result<PointerValue<'static>> {
        let position = self.context.i64_type().const_int(self.used as u64, false);
        self.used += 1;
        // SAFETY: the caller of the trampoline gives it as many slots as it is told that it uses.
        Ok(unsafe { self.builder.build_gep(self.context.i128_type(), self.array, &[position], "") }?)
    }

    /// The integer type that is as wide as a scalar type.
    fn bits_of(&self, ty: BasicTypeEnum<'static>) -> Result<IntType<'static>> {
        match self.layout.get_bit_size(&ty) {
            16 => Ok(self.context.i16_type()),
            32 => Ok(self.context.i32_type()),
            64 => Ok(self.context.i64_type()),
            _ => Err(TrampolineError::Type),
        }
    }

    fn load(&mut self, ty: BasicTypeEnum<'static>) -> Result<BasicValueEnum<'static>> {
        let builder = self.builder;
        match ty {
            BasicTypeEnum::IntType(integer) if integer.get_bit_width() <= 128 => {
                let slot = builder.build_load(self.context.i128_type(), self.next()?, "")?;
                Ok(builder.build_int_truncate_or_bit_cast(slot.into_int_value(), integer, "")?.into())
            }
            BasicTypeEnum::FloatType(_) | BasicTypeEnum::PointerType(_) => {
                Ok(builder.build_load(ty, self.next()?, "")?)
            }
            BasicTypeEnum::VectorType(vector) => {
                let mut value = vector.get_poison();
                for lane in 0..vector.get_size() {
                    let element = self.load(vector.get_element_type())?;
                    let position = self.context.i32_type().const_int(lane.into(), false);
                    value = builder.build_insert_element(value, element, position, "")?;
                }
                Ok(value.into())
            }
            BasicTypeEnum::ArrayType(array) => {
                let mut value = AggregateValueEnum::from(array.get_poison());
                for row in 0..array.len() {
                    value = builder.build_insert_value(value, self.load(array.get_element_type())?, row, "")?;
                }
                Ok(value.as_basic_value_enum())
            }
            _ => Err(TrampolineError::Type),
        }
    }

    /// The slots are zero to begin with, and the host is little-endian.
    fn store(&mut self, value: BasicValueEnum<'static>) -> Result<()> {
        let builder = self.builder;
        match value {
            BasicValueEnum::IntValue(integer) if integer.get_type().get_bit_width() <= 128 => {
                let wide = builder.build_int_z_extend_or_bit_cast(integer, self.context.i128_type(), "")?;
                builder.build_store(self.next()?, wide)?;
            }
            BasicValueEnum::FloatValue(_) => {
                self.store(builder.build_bit_cast(value, self.bits_of(value.get_type())?, "")?)?;
            }
            BasicValueEnum::PointerValue(_) => {
                builder.build_store(self.next()?, value)?;
            }
            BasicValueEnum::VectorValue(vector) => {
                for lane in 0..vector.get_type().get_size() {
                    let position = self.context.i32_type().const_int(lane.into(), false);
                    self.store(builder.build_extract_element(vector, position, "")?)?;
                }
            }
            BasicValueEnum::ArrayValue(array) => {
                for row in 0..array.get_type().len() {
                    self.store(builder.build_extract_value(array, row, "")?)?;
                }
            }
            BasicValueEnum::StructValue(fields) => {
                for field in 0..fields.get_type().count_fields() {
                    self.store(builder.build_extract_value(fields, field, "")?)?;
                }
            }
            _ => return Err(TrampolineError::Type),
        }
        Ok(())
    }
}

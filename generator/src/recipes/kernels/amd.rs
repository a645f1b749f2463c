//! AMD's raw buffers, its permutations of lanes, and its conversions of floats of 8 bits.

use super::{BF16, F16, F32, F64};
use crate::builder::Builder;
use crate::pool::Mixed;
use crate::recipes::buffers::is_memref;
use crate::recipes::slices::with_slice;
use plumb_ir::{Attr, DYNAMIC, FloatKind, Layout, Op, ShapedType, Strided, Type, ValueId};
use std::rc::Rc;

fn i32_attr(number: i64) -> Attr {
    Attr::int(number.into(), Type::I32)
}

impl Builder<'_> {
    /// The op on these indices, with its optional attributes absent or at a value that changes nothing in bounds.
    pub(super) fn raw_buffer_op(&mut self, name: &str, leading: &[ValueId], indices: &[ValueId]) -> Option<Op> {
        let indices = indices.iter().map(|&index| self.coerce(index, &Type::I32)).collect::<Option<Vec<_>>>()?;
        let scalar_offset = self.one_in(4).then(|| self.with_bits(&Type::I32, 0));
        let segments: Vec<&[ValueId]> = leading.chunks(1).chain([&indices[..], scalar_offset.as_slice()]).collect();
        let op = Op::new(name).with_segments(&segments);
        Some(self.maybe_flag(op, "boundsCheck"))
    }

    /// The op without a boolean attribute, or with either of its values.
    fn maybe_flag(&mut self, op: Op, name: &str) -> Op {
        if self.one_in(2) { op.with(name, Attr::int(self.between(0..=1).into(), Type::I1)) } else { op }
    }

    /// A memref that a raw buffer can cover: it has elements, and all its strides are positive.
    fn memref_for_a_buffer(&mut self) -> Option<ValueId> {
        self.memref_where(|b, view| {
            let ty = b.module.type_of(view);
            is_memref(ty)
                && *ty.element() != Type::Index
                && b.has_elements(view)
                && b.views(view).all(|view| view.strides.iter().all(|&stride| stride > 0))
        })
    }
}

/// The load is in bounds, perhaps with an offset, or so far out of bounds that it gives zero.
pub(super) fn raw_buffer_load(b: &mut Builder) -> Option<()> {
    let view = b.memref_for_a_buffer()?;
    let indices = b.indices(view);
    let element = b.ty(view).element().clone();
    let mut op = b.raw_buffer_op("amdgpu.raw_buffer_load", &[view], &indices)?;
    if b.one_in(3) {
        op = op.with("indexOffset", i32_attr(b.one_of(&[0, 1, 1000])));
    }
    let is_contiguous = b.views(view).all(|view| view.strides == Strided::row_major(&view.sizes).strides);
    let ty = if is_contiguous && b.one_in(3) { Type::vector(vec![2], element) } else { element };
    let loaded = b.emit(op, ty)?;
    b.offer_elements(loaded)
}

/// Threads combine values into a few elements, in a way in which their order does not matter.
pub(super) fn raw_buffer_atomic(b: &mut Builder) -> Option<()> {
    let (kind, ty) = b.one_of(&[("smax", Type::I32), ("umin", Type::I32), ("fadd", F32), ("fmax", F32), ("fmax", F64)]);
    if ty == F64 && !b.has_chip(&["gfx942", "gfx950"]) {
        return None;
    }
    let value = if ty == Type::I32 { b.varying(|ty| *ty == Type::I32)? } else { b.lane_number(&ty)? };
    let length = b.between(1..=3);
    let buffer = b.kernel_input(&ty, |b| b.result_buffer(length, &ty))?;
    let index = b.index_in(0..=length - 1);
    let op = b.raw_buffer_op(&format!("amdgpu.raw_buffer_atomic_{kind}"), &[value, buffer], &[index])?;
    if b.lacking.rules_out(&op) {
        return None;
    }
    b.effect(op);
    Some(())
}

/// A load through a fat pointer: of an element, of a masked vector, or through a view that is rebuilt from its
/// metadata.
pub(super) fn fat_buffer(b: &mut Builder) -> Option<()> {
    let source = b.memref_for_a_buffer()?;
    let ty = b.ty(source);
    let shaped = ty.shaped()?;
    let strides = shaped.strided()?.strides;
    // Versions differ on whether the result of resetting this layout spells it out.
    let spells_row_major =
        matches!(shaped.layout, Layout::Strided(_)) && strides == Strided::row_major(ty.shape()?).strides;
    let resets = !b.one_in(3) && !spells_row_major;
    let layout = match &shaped.layout {
        Layout::Strided(_) if resets => Layout::Strided(Strided { strides: strides.clone(), offset: 0 }),
        other => other.clone(),
    };
    let space = Some(Attr::opaque("#amdgpu.address_space<fat_raw_buffer>"));
    let fat = Type::MemRef(Rc::new(ShapedType { layout, space, ..shaped.clone() }));
    let length = b.one_in(3).then(|| b.with_bits(&Type::I64, 1 << 20));
    let cast = Op::new("amdgpu.fat_raw_buffer_cast").with_segments(&[&[source], length.as_slice(), &[]]);
    let cast = b.maybe_flag(cast, "boundsCheck");
    let buffer = b.emit(if resets { cast.with("resetOffset", Attr::Unit) } else { cast }, fat.clone())?;
    let sizes = b.least_sizes(buffer);
    match (b.below(3), sizes.last()) {
        (0, Some(&columns @ 2..)) if strides.last() == Some(&1) => masked_load(b, buffer, columns),
        (1, _) => through_metadata(b, buffer, &fat),
        _ => load_any_element(b, buffer),
    }
}

fn load_any_element(b: &mut Builder, buffer: ValueId) -> Option<()> {
    let indices = b.indices(buffer);
    let element = b.read(buffer, &indices)?;
    b.offer(element);
    Some(())
}

fn masked_load(b: &mut Builder, buffer: ValueId, columns: i64) -> Option<()> {
    let mut indices = b.indices(buffer);
    let element = b.ty(buffer).element().clone();
    *indices.last_mut()? = b.index_in(0..=columns - 2);
    let mask = match b.one_in(2) {
        true => Op::new("vector.create_mask").with_operands(&[b.index_in(0..=2)]),
        false => Op::new("vector.broadcast").with_operands(&[b.known(&Type::I1)]),
    };
    let mask = b.assume_unknown(mask, Type::vector(vec![2], Type::I1))?;
    let number = b.lane_number(&element)?;
    let pass_thru = b.fragment(&[2], number)?;
    let load =
        Op::new("vector.maskedload").with_operands(&[buffer]).with_operands(&indices).with_operands(&[mask, pass_thru]);
    let loaded = b.assume_unknown(load, b.ty(pass_thru))?;
    b.offer_elements(loaded)
}

fn through_metadata(b: &mut Builder, buffer: ValueId, ty: &Type) -> Option<()> {
    let shaped = ty.shaped()?;
    let rank = ty.shape()?.len();
    let with_layout =
        |shape: Vec<i64>, layout| Type::MemRef(Rc::new(ShapedType { shape: Some(shape), layout, ..shaped.clone() }));
    // The results are the base buffer, the offset, the sizes and the strides.
    let mut types = vec![Type::Index; 2 + 2 * rank];
    types[0] = with_layout(Vec::new(), Layout::Identity);
    let parts = b.emit_all(Op::new("memref.extract_strided_metadata").with_operands(&[buffer]), &types)?;
    let slice = [&parts[1..2], &parts[2..2 + rank], &parts[2 + rank..]]
        .map(|part| part.iter().copied().map(Mixed::Dynamic).collect());
    let dynamic = vec![DYNAMIC; rank];
    let rebuilt_type = with_layout(dynamic.clone(), Layout::Strided(Strided { strides: dynamic, offset: DYNAMIC }));
    let rebuilt = b.emit(with_slice(Op::new("memref.reinterpret_cast"), &parts[..1], &slice), rebuilt_type)?;
    load_any_element(b, rebuilt)
}

fn dpp(b: &mut Builder, value: ValueId) -> Op {
    let (kind, argument) = match b.below(6) {
        0 => ("quad_perm", Attr::Array([(); 4].map(|()| i32_attr(b.between(0..=3))).into())),
        1 | 2 => (b.one_of(&["row_shl", "row_shr", "row_ror"]), i32_attr(b.between(1..=15))),
        3 if b.has_chip(&["gfx942", "gfx950"]) => {
            (b.one_of(&["wave_shl", "wave_shr", "wave_rol", "wave_ror"]), Attr::Unit)
        }
        _ => (b.one_of(&["row_mirror", "row_half_mirror"]), Attr::Unit),
    };
    let mut op = Op::new("amdgpu.dpp").with_operands(&[b.scalar(&b.ty(value)), value]);
    op = op.with("kind", Attr::opaque(&format!("#amdgpu<dpp_perm {kind}>"))).with("permArgument", argument);
    for name in ["row_mask", "bank_mask"] {
        op = op.with(name, i32_attr(b.one_of(&[15, 15, 5, 10, 3])));
    }
    op.with("bound_ctrl", Attr::int(b.between(0..=1).into(), Type::I1))
}

pub(super) fn permutation(b: &mut Builder) -> Option<()> {
    let size = b.whole_subgroups()?;
    let value = b.varying(|ty| *ty != Type::Index && ty.width() >= Some(8))?;
    let of_value = |name: &str| Op::new(name).with_operands(&[value]);
    let op = match b.below(6) {
        0 => {
            let mut swizzle = of_value("amdgpu.swizzle_bitmode");
            for name in ["and_mask", "or_mask", "xor_mask"] {
                swizzle = swizzle.with(name, i32_attr(b.between(0..=31)));
            }
            swizzle
        }
        1 if b.has_chip(&["gfx950"]) => {
            of_value("amdgpu.permlane_swap").with("row_length", i32_attr(b.one_of(&[16, 32])))
        }
        2 => {
            let lane = b.below(size as usize) as u128;
            let kind = b.one_of(&["first_active_lane", "specific_lane"]);
            let lane = (kind == "specific_lane").then(|| b.with_bits(&Type::I32, lane));
            let kind = Attr::opaque(&format!("#gpu<broadcast {kind}>"));
            of_value("gpu.subgroup_broadcast").with_operands(lane.as_slice()).with("broadcast_type", kind)
        }
        _ => dpp(b, value),
    };
    b.offer_unknown(op, b.ty(value)).map(drop)
}

/// A scalar or a vector goes to a float of 8 bits that the chip has, and back. Its numbers are within that type's
/// range.
pub(super) fn byte_floats(b: &mut Builder) -> Option<()> {
    let narrow = b.byte_float().filter(|_| !b.has_chip(&["gfx1250"]))?;
    let ty = b.one_of(&[F32, F32, F16, F64]);
    let number = b.lane_number(&ty)?;
    let factor = b.one_of(&[1.0, -2.75, 9.25, 0.3125]);
    let Type::Float(kind) = ty else { return None };
    let factor = b.with_bits(&ty, kind.encode(factor));
    let mut value = b.assume_unknown(Op::new("arith.mulf").with_operands(&[number, factor]), ty)?;
    if !b.one_in(3) {
        let shape = b.one_of(&[&[2][..], &[3], &[4], &[7], &[1], &[2, 3]]);
        value = b.fragment(shape, value)?;
    }
    for (name, element) in [("arith.truncf", narrow), ("arith.extf", b.one_of(&[F32, F16, F64]))] {
        value = b.assume_unknown(Op::new(name).with_operands(&[value]), b.ty(value).with_element(element))?;
    }
    b.offer_elements(value)
}

/// Two floats go into a pair of the bytes of a word, and a pair comes out again. Each way has a scale.
pub(super) fn scaled_byte_floats(b: &mut Builder) -> Option<()> {
    let narrow = b.byte_float().filter(|_| b.has_chip(&["gfx950"]))?;
    let [from, to] = [(); 2].map(|()| b.one_of(&[F32, F16, BF16]));
    let [down, up] = [(); 2].map(|()| FloatKind::F32.encode(b.one_of(&[1.0, 2.0, 0.25])));
    let number = b.lane_number(&from)?;
    let word = b.between(0..=1);
    let has_old_word = b.one_in(2);
    let mut operands = vec![b.fragment(&[2], number)?, b.with_bits(&F32, down)];
    if has_old_word {
        operands.push(b.uniform_fragment(&[4], &narrow)?);
    }
    let at = |name, index: i64| Op::new(name).with("index", Attr::int(index.into(), Type::I32));
    let packing = at("amdgpu.packed_scaled_trunc", word).with_operands(&operands);
    let operands = [b.assume_unknown(packing, Type::vector(vec![4], narrow))?, b.with_bits(&F32, up)];
    let unpacking = at("amdgpu.scaled_ext_packed", if has_old_word { b.between(0..=1) } else { word });
    let pair = b.assume_unknown(unpacking.with_operands(&operands), Type::vector(vec![2], to))?;
    b.offer_elements(pair)
}

impl Builder<'_> {
    /// One of the two floats of 8 bits that the chip has instructions for, if it has any.
    pub(super) fn byte_float(&mut self) -> Option<Type> {
        let names = if self.has_chip(&["gfx942"]) {
            ["f8E4M3FNUZ", "f8E5M2FNUZ"]
        } else if self.has_chip(&["gfx950", "gfx1201", "gfx1250"]) {
            ["f8E4M3FN", "f8E5M2"]
        } else {
            return None;
        };
        let name = self.one_of(&names);
        FloatKind::of_eight_bits().map(Type::Float).find(|ty| ty.to_string() == name)
    }
}

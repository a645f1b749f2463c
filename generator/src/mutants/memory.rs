//! Edits of memory: buffers that come to alias, and accesses between those that the function has.

use super::dataflow::observe;
use super::editor::{Editor, Place};
use plumb_ir::{Attr, DYNAMIC, Layout, Op, Strided, Type, ValueId};

/// Kinds of `memref.atomic_rmw`.
const ATOMIC_ADDF: i64 = 0;
const ATOMIC_ADDI: i64 = 1;

fn is_ranked_memref(ty: &Type) -> bool {
    matches!(ty, Type::MemRef(_)) && ty.shape().is_some()
}

/// The same buffer as another value, of its own type.
fn view_of(editor: &mut Editor, place: &mut Place, buffer: ValueId) -> Option<ValueId> {
    let ty = editor.type_of(buffer).clone();
    let shape = ty.shape()?.to_vec();
    Some(match editor.random.u8(..3) {
        0 if !shape.contains(&DYNAMIC) && !shape.is_empty() => {
            let layout = ty.shaped()?.strided()?;
            let view = Op::new("memref.subview")
                .with_segments(&[&[buffer], &[], &[], &[]])
                .with("static_offsets", Attr::i64s(&vec![0; shape.len()]))
                .with("static_sizes", Attr::i64s(&shape))
                .with("static_strides", Attr::i64s(&vec![1; shape.len()]));
            let view = editor.emit(place, view, Type::memref(shape, ty.element().clone(), Layout::Strided(layout)));
            editor.emit(place, Op::new("memref.cast").with_operands(&[view]), ty)
        }
        1 => {
            let operands = [editor.add_argument(Type::I1), buffer, editor.value_of(place, &ty)];
            editor.emit(place, Op::new("arith.select").with_operands(&operands), ty)
        }
        _ => {
            let layout = Layout::Strided(Strided { strides: vec![DYNAMIC; shape.len()], offset: DYNAMIC });
            let vague = Type::memref(vec![DYNAMIC; shape.len()], ty.element().clone(), layout);
            let vague = editor.emit(place, Op::new("memref.cast").with_operands(&[buffer]), vague);
            editor.emit(place, Op::new("memref.cast").with_operands(&[vague]), ty)
        }
    })
}

/// Has an op use a view of a buffer in place of its own, and perhaps the later ops too. The buffer may be another one.
pub(super) fn alias(editor: &mut Editor) -> Option<()> {
    let memref_of = |module: &plumb_ir::Module, op: &Op| {
        op.operands.iter().rposition(|&operand| is_ranked_memref(module.type_of(operand)))
    };
    let mut place = editor.pick(|module, op, _| memref_of(module, op).is_some())?;
    let position = memref_of(&editor.module, editor.op(&place))?;
    let old = editor.op(&place).operands[position];
    let ty = editor.type_of(old).clone();
    let buffer = editor.pick_value(&place, |other| *other == ty)?;
    let view = view_of(editor, &mut place, buffer)?;
    if editor.random.bool() {
        editor.replace_uses_from(&place, old, view);
    } else {
        editor.op_mut(&place).operands[position] = view;
    }
    Some(())
}

/// Indices into a buffer, which are often those of an access that the function has.
fn indices(editor: &mut Editor, place: &mut Place, rank: usize) -> Option<Vec<ValueId>> {
    let index = |_| match editor.pick_value(place, |ty| *ty == Type::Index) {
        Some(index) if editor.random.u8(..4) > 0 => Some(index),
        _ => editor.constant(place, 0, &Type::Index),
    };
    (0..rank).map(index).collect()
}

/// Puts a write or a read of one of the function's buffers before some op.
pub(super) fn access_in_between(editor: &mut Editor) -> Option<()> {
    let place = &mut editor.pick(|_, _, _| true)?;
    let mut buffer = editor.pick_value(place, is_ranked_memref)?;
    let ty = editor.type_of(buffer).clone();
    let element = ty.element().clone();
    let rank = ty.shape()?.len();
    if editor.random.u8(..4) == 0 {
        buffer = view_of(editor, place, buffer)?;
    }
    let op = match editor.random.u8(..8) {
        0 => Op::new("memref.copy").with_operands(&[editor.value_of(place, &ty), buffer]),
        1 => {
            let kind = Attr::i64(if matches!(element, Type::Float(_)) { ATOMIC_ADDF } else { ATOMIC_ADDI });
            let add = Op::new("memref.atomic_rmw")
                .with("kind", kind)
                .with_operands(&[editor.value_of(place, &element), buffer]);
            let add = add.with_operands(&indices(editor, place, rank)?);
            Op { results: vec![editor.module.new_value(element)], ..add }
        }
        2 => call_with(editor, buffer),
        3 | 4 => {
            let load = Op::new("memref.load").with_operands(&[buffer]).with_operands(&indices(editor, place, rank)?);
            let loaded = editor.emit(place, load, element);
            return observe(editor, place, loaded);
        }
        _ => {
            let store = Op::new("memref.store").with_operands(&[editor.value_of(place, &element), buffer]);
            store.with_operands(&indices(editor, place, rank)?)
        }
    };
    let op =
        if op.results.is_empty() && editor.random.u8(..4) == 0 { super::control::conditional(editor, op) } else { op };
    editor.insert(place, op);
    Some(())
}

/// A call of a new function with no body, which may read and write the buffer.
fn call_with(editor: &mut Editor, buffer: ValueId) -> Op {
    let mut names = (0..).map(|number| format!("touch{number}"));
    let name = names.find(|name| editor.module.symbol(name).is_none()).unwrap_or_default();
    let declaration = Op::new("func.func")
        .with("sym_name", Attr::string(&name))
        .with("sym_visibility", Attr::string("private"))
        .with("function_type", Attr::Type(Type::function(vec![editor.type_of(buffer).clone()], Vec::new())))
        .with_regions(vec![Default::default()]);
    editor.module.body_mut().push(declaration);
    Op::new("func.call").with("callee", Attr::Symbol(name.into())).with_operands(&[buffer])
}

/// A buffer of the function's own becomes an argument, which is observed and may alias another.
pub(super) fn allocation_to_argument(editor: &mut Editor) -> Option<()> {
    let place = editor
        .pick(|_, op, _| op.name.starts_with("memref.alloc") && op.results.len() == 1 && op.regions.is_empty())?;
    let buffer = editor.remove(&place).results[0];
    let argument = editor.add_argument(editor.type_of(buffer).clone());
    editor.replace_uses(buffer, argument);
    Some(())
}

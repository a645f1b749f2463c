//! Edits of what an op is: a sibling in its place, another predicate or kind, and other flags.

use super::editor::Editor;
use plumb_ir::{Attr, Op, Type};

/// The ops of a row take the same operands and give the same results.
const SIBLINGS: &[(&str, &str)] = &[
    ("arith.", "addi subi muli andi ori xori shli shrsi shrui divsi divui remsi remui"),
    ("arith.", "divsi divui ceildivsi ceildivui floordivsi remsi remui"),
    ("arith.", "shli shrsi shrui"),
    ("arith.", "minsi minui maxsi maxui"),
    ("arith.", "addi subi muli minsi maxui"),
    ("arith.", "addf subf mulf divf remf"),
    ("arith.", "addf minimumf maximumf minnumf maxnumf"),
    ("arith.", "extsi extui"),
    ("arith.", "index_cast index_castui"),
    ("arith.", "sitofp uitofp"),
    ("arith.", "fptosi fptoui"),
    ("arith.", "mulsi_extended mului_extended"),
    ("index.", "add sub mul and or xor shl shrs shru"),
    ("index.", "divs divu ceildivs ceildivu floordivs rems remu"),
    ("index.", "mins minu maxs maxu"),
    ("index.", "casts castu"),
    ("llvm.", "add sub mul and or xor shl lshr ashr sdiv udiv srem urem"),
    ("llvm.", "fadd fsub fmul fdiv frem"),
    ("llvm.", "sext zext"),
    ("", "arith.negf math.absf math.sqrt math.ceil math.floor math.round math.roundeven math.trunc"),
    ("math.", "exp exp2 expm1 log log1p log2 rsqrt sqrt sin cos tanh"),
    ("math.", "absi ctlz cttz ctpop"),
    ("math.", "powf copysign atan2"),
    ("memref.", "alloc alloca"),
    ("affine.", "min max"),
    ("tosa.", "add sub maximum minimum bitwise_and bitwise_or bitwise_xor"),
    ("tosa.", "reduce_sum reduce_product reduce_min reduce_max"),
    ("tosa.", "equal greater greater_equal"),
];

/// Words of attributes, each of which may stand in another's place.
const KEYWORDS: &[&str] = &[
    "add mul minsi minui maxsi maxui and or xor",
    "add mul minimumf maximumf minnumf maxnumf",
    "parallel reduction",
    "eq ne slt sle sgt sge ult ule ugt uge",
    "PROPAGATE IGNORE",
];

/// The attributes that are promises or permissions. A sibling may not have them.
const FLAGS: [&str; 7] =
    ["overflowFlags", "fastmath", "fastmathFlags", "isExact", "nonNeg", "isDisjoint", "noWrapFlags"];

/// The ops that take `overflowFlags`.
const WRAPPING: [&str; 5] = ["arith.addi", "arith.subi", "arith.muli", "arith.shli", "arith.trunci"];
/// The ops that take `isExact`.
const INEXACT: [&str; 4] = ["arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui"];

/// The rows that have an op of this name, each as full names.
fn rows_with(name: &str) -> impl Iterator<Item = impl Iterator<Item = String>> {
    let has_it = move |row: &&(&str, &str)| {
        name.strip_prefix(row.0).is_some_and(|own| row.1.split(' ').any(|other| other == own))
    };
    SIBLINGS.iter().filter(has_it).map(|(prefix, names)| names.split(' ').map(move |name| format!("{prefix}{name}")))
}

/// An op of `arith` with two operands and a result of this type.
pub(super) fn some_arithmetic(editor: &mut Editor, ty: &Type) -> Option<Op> {
    let like = if let Type::Float(_) = ty.element() { "arith.addf" } else { "arith.addi" };
    editor.random.choice(rows_with(like).flatten().collect::<Vec<_>>()).map(Op::new)
}

pub(super) fn another_op(editor: &mut Editor) -> Option<()> {
    let place = editor.pick(|_, op, _| rows_with(&op.name).next().is_some())?;
    let own = editor.op(&place).name.clone();
    let names: Vec<String> = rows_with(&own).flatten().filter(|name| **name != *own).collect();
    let name = editor.random.choice(names)?;
    let op = editor.op_mut(&place);
    // Where the sibling has such a flag, keeping it is what a rewrite most often gets wrong.
    let stays = |flag: &str| flag == "fastmath" || (flag == "overflowFlags" && WRAPPING.contains(&&*name));
    op.properties =
        op.properties.entries().iter().filter(|(key, _)| !FLAGS.contains(&&**key) || stays(key)).cloned().collect();
    op.name = name.into();
    Some(())
}

pub(super) fn another_predicate(editor: &mut Editor) -> Option<()> {
    let numbered_attr =
        |op: &Op| ["predicate", "kind"].into_iter().find(|name| matches!(op.attr(name), Some(Attr::Number(..))));
    let place = editor.pick(|_, op, _| numbered_attr(op).is_some())?;
    // `arith.cmpi` has 10 predicates, and `arith.cmpf` has 16.
    let count = if editor.op(&place).name.ends_with("cmpi") { 10 } else { 16 };
    let number = editor.random.i64(0..count);
    let op = editor.op_mut(&place);
    op.properties.set(numbered_attr(op)?, Attr::i64(number));
    Some(())
}

/// What an attribute such as `#vector.kind<add>`, or a list of those, may become.
fn with_other_keywords(attr: &Attr) -> Vec<Attr> {
    match attr {
        Attr::Opaque(text) if text.starts_with('#') => {
            let Some(own) = attr.keywords().last() else { return Vec::new() };
            let Some((before, after)) = text.rsplit_once(own) else { return Vec::new() };
            let rows = KEYWORDS.iter().filter(|row| row.split(' ').any(|word| word == own));
            let others = rows.flat_map(|row| row.split(' ')).filter(|&word| word != own);
            others.map(|word| Attr::opaque(&format!("{before}{word}{after}"))).collect()
        }
        Attr::Array(items) => {
            let with = |position: usize, item| {
                Attr::Array([&items[..position], &[item], &items[position + 1..]].concat().into())
            };
            let at = |position: usize| {
                with_other_keywords(&items[position]).into_iter().map(move |item| with(position, item))
            };
            (0..items.len()).flat_map(at).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn another_kind(editor: &mut Editor) -> Option<()> {
    let choices = |op: &Op| {
        let of_entry = |(name, attr): &(plumb_ir::Name, Attr)| {
            let name = name.clone();
            with_other_keywords(attr).into_iter().map(move |attr| (name.clone(), attr))
        };
        op.properties.entries().iter().flat_map(of_entry).collect::<Vec<_>>()
    };
    let place = editor.pick(|_, op, _| !super::editor::is_named_structured(op) && !choices(op).is_empty())?;
    let (name, attr) = editor.random.choice(choices(editor.op(&place)))?;
    editor.op_mut(&place).properties.set(&name, attr);
    Some(())
}

/// The name of an op's flag, its mnemonic, and what it may be set to. An empty value is a unit attribute.
fn flag_of(op: &Op, is_on_floats: bool) -> Option<(&'static str, &'static str, &'static [&'static str])> {
    if WRAPPING.contains(&&*op.name) {
        Some(("overflowFlags", "overflow", &["nsw", "nuw", "nsw, nuw"]))
    } else if INEXACT.contains(&&*op.name) {
        Some(("isExact", "", &[""]))
    } else if is_on_floats && matches!(op.dialect(), "arith" | "math") && op.name.ends_with('f') {
        Some(("fastmath", "fastmath", &["nnan", "ninf", "nsz", "nnan,ninf", "reassoc", "contract", "fast"]))
    } else {
        None
    }
}

pub(super) fn gain_a_flag(editor: &mut Editor) -> Option<()> {
    let flag = |module: &plumb_ir::Module, op: &Op| {
        let is_float = |&operand| matches!(module.type_of(operand).element(), Type::Float(_));
        flag_of(op, op.operands.first().is_some_and(is_float))
    };
    let place = editor.pick(|module, op, _| flag(module, op).is_some())?;
    let (name, mnemonic, values) = flag(&editor.module, editor.op(&place))?;
    let value = *editor.random.choice(values)?;
    let attr = if value.is_empty() { Attr::Unit } else { Attr::opaque(&format!("#arith.{mnemonic}<{value}>")) };
    editor.op_mut(&place).properties.set(name, attr);
    Some(())
}

/// Removes a flag, or any other attribute that may be optional.
pub(super) fn lose_a_flag(editor: &mut Editor) -> Option<()> {
    let is_set = |(name, attr): &&(plumb_ir::Name, Attr)| {
        let is_optional = FLAGS.contains(&&**name) || *attr == Attr::Unit || &**name == "alignment";
        is_optional && attr.keywords().last() != Some("none")
    };
    let place = editor.pick(|_, op, _| op.properties.entries().iter().any(|entry| is_set(&entry)))?;
    let names: Vec<_> =
        editor.op(&place).properties.entries().iter().filter(is_set).map(|entry| entry.0.clone()).collect();
    let lost = editor.random.choice(names)?;
    let op = editor.op_mut(&place);
    op.properties = op.properties.entries().iter().filter(|entry| entry.0 != lost).cloned().collect();
    Some(())
}

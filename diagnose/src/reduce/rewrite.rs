//! The simpler things that one op might be replaced by.

use super::surgery::{definer, fresh_copy, has_an_implicit_body, used_values};
use super::{branches, is_constant};
use plumb_ir::{Attr, Block, Dense, Layout, Module, Op, ShapedType, Type, ValueId};
use plumb_oracle::{Datum, Int, Number};
use std::collections::HashMap;
use std::rc::Rc;

/// A print gives way to one of a value that its own comes from, of which this many are tried.
const SOURCES: usize = 8;
/// A loop gives way to any one of its first iterations, up to this many.
const ITERATIONS: usize = 16;

/// What each value was the first time that the oracle saw it.
pub(super) type Values = HashMap<ValueId, Datum>;

#[derive(Default)]
pub(super) struct Replacement {
    pub ops: Vec<Op>,
    /// What stands for each result of the op.
    pub results: Vec<ValueId>,
    /// The globals that the ops need.
    pub symbols: Vec<Op>,
}

/// Those that remove the most come first. The values that they define are added to the module.
pub(super) fn replacements(module: &mut Module, op: &Op, values: &Values) -> Vec<Replacement> {
    let (used, mut all) = (used_values(module), Vec::new());
    if op.symbol_name().is_none()
        && &*op.name != "arith.constant"
        && op.results.iter().any(|result| used.contains(result))
    {
        all.extend(constants(module, op, |result| used.contains(&result), values));
        all.extend(forwarded(module, op));
        all.extend(stored(module, op));
        all.extend(constants(module, op, |result| used.contains(&result), &shapes_of(op, values)));
    }
    all.extend(inlined(module, op, values));
    all.extend(counted_from_zero(module, op));
    all.extend((0..op.results.len()).filter_map(|position| without_result(op, position)));
    let edits = branches::arms(op)
        .into_iter()
        .chain(called_directly(module, op))
        .chain(bypassed(module, op, values))
        .chain(without_attributes(op).filter(|_| !has_an_implicit_body(op)))
        .chain(smaller_constants(op));
    all.extend(edits.map(|op| Replacement { results: op.results.clone(), ops: vec![op], ..Replacement::default() }));
    all
}

/// For a load, the last value that is stored to its memref before it.
fn stored(module: &Module, load: &Op) -> Option<Replacement> {
    let (memref, mut latest, mut found) = (load.operands.first().filter(|_| &*load.name == "memref.load")?, None, None);
    module.walk(&mut |op| match (&*op.name, &op.operands[..]) {
        ("memref.store", [value, target, ..]) if target == memref => latest = Some(*value),
        _ if op.results == load.results => found = latest,
        _ => {}
    });
    Some(Replacement { results: vec![found?], ..Replacement::default() })
}

/// The op's shaped results with nothing in them.
fn shapes_of(op: &Op, values: &Values) -> Values {
    let blank = |datum: &Datum| Datum { shape: datum.shape.clone(), elements: vec![Number::Poison] };
    op.results.iter().filter_map(|result| Some((*result, blank(values.get(result)?)))).collect()
}

impl Replacement {
    fn emit(&mut self, module: &mut Module, op: Op, ty: &Type) -> ValueId {
        let result = module.new_value(ty.clone());
        self.ops.push(Op { results: vec![result], ..op });
        result
    }

    /// Adds a result that is what `value` was: a constant, or a buffer of its own.
    pub fn add(&mut self, module: &mut Module, value: ValueId, values: &Values) -> Option<()> {
        let ty = module.type_of(value).clone();
        // A value in code that never ran may be anything.
        let sizes = ty.shape().map(|shape| shape.iter().map(|&size| if size < 0 { 1 } else { size }).collect());
        let unseen = Datum { shape: sizes, elements: vec![Number::Poison] };
        let result = self.constant(module, &ty, values.get(&value).unwrap_or(&unseen))?;
        self.results.push(result);
        Some(())
    }

    fn constant(&mut self, module: &mut Module, ty: &Type, datum: &Datum) -> Option<ValueId> {
        let width = ty.element().width().filter(|width| (1..=128).contains(width))?;
        let bits = |number: &Number| match (number, ty.element()) {
            (Number::Float(float), Type::Float(kind)) => kind.encode(*float),
            (Number::Int(int), _) => Int::from_signed(*int, width).unsigned(),
            _ => 0,
        };
        let mut elements: Vec<u128> = datum.elements.iter().map(bits).collect();
        if elements.iter().all(|bits| *bits == elements[0]) {
            elements.truncate(1);
        }
        let constant = |attr| Op::new("arith.constant").with("value", attr);
        let Some(shaped) = ty.shaped() else {
            return Some(self.emit(module, constant(Attr::Number(*elements.first()?, ty.clone())), ty));
        };
        let shape = datum.shape.clone()?;
        elements.retain(|_| !shape.contains(&0));
        let dense = |ty: &Type| Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: elements.clone() }));
        let tensor = Type::tensor(shape.clone(), shaped.element.clone());
        let (op, own, cast) = match ty {
            Type::Tensor(_) => (constant(dense(&tensor)), tensor, "tensor.cast"),
            // What a target can allocate in another memory space is not ours to guess.
            Type::MemRef(_) if shaped.space.is_some() => return None,
            Type::MemRef(_) => {
                let own = Type::MemRef(Rc::new(ShapedType {
                    shape: Some(shape),
                    layout: Layout::Identity,
                    ..shaped.clone()
                }));
                let is_blank = datum.elements.iter().all(|&element| element == Number::Poison);
                let op = if is_blank {
                    Op::new("memref.alloc").with_segments(&[&[], &[]])
                } else {
                    self.global(module, &own, dense(&tensor))
                };
                (op, own, "memref.cast")
            }
            _ => (constant(dense(ty)), ty.clone(), ""),
        };
        let value = self.emit(module, op, &own);
        Some(if own == *ty { value } else { self.emit(module, Op::new(cast).with_operands(&[value]), ty) })
    }

    /// Adds a global, and gives the op that gets it.
    fn global(&mut self, module: &Module, ty: &Type, contents: Attr) -> Op {
        let is_free =
            |name: &String| module.body().iter().chain(&self.symbols).all(|op| op.symbol_name() != Some(name));
        let name = (0..).map(|number| format!("data{number}")).find(is_free).unwrap_or_default();
        let global =
            Op::new("memref.global").with("sym_name", Attr::string(&name)).with("type", Attr::Type(ty.clone()));
        self.symbols.push(global.with("initial_value", contents).with("sym_visibility", Attr::string("private")));
        Op::new("memref.get_global").with("name", Attr::Symbol(name.into()))
    }
}

fn constants(module: &mut Module, op: &Op, is_used: impl Fn(ValueId) -> bool, values: &Values) -> Option<Replacement> {
    let mut replacement = Replacement::default();
    for &result in &op.results {
        if is_used(result) { replacement.add(module, result, values)? } else { replacement.results.push(result) }
    }
    Some(replacement)
}

/// The op with an operand's own source in its place, where it takes any type: an access through a cast, or a print.
fn bypassed(module: &Module, op: &Op, values: &Values) -> Vec<Op> {
    let (mut all, is_print) = (Vec::new(), &*op.name == "vector.print");
    for (position, &operand) in op.operands.iter().enumerate() {
        let (ty, mut sources) = (module.type_of(operand), vec![operand]);
        for next in 0..if is_print { SOURCES } else { 1 } {
            let definer = sources.get(next).and_then(|&source| definer(module, source));
            sources.extend(definer.iter().flat_map(|definer| &definer.operands));
        }
        let fits = |source: &&ValueId| match module.type_of(**source) {
            // An `index` is printed as unsigned.
            Type::Index if values.get(source).is_some_and(|datum| matches!(datum.elements[..], [Number::Int(..0)])) => {
                false
            }
            other if is_print => {
                other.width().is_some_and(|width| width <= 64) && !definer(module, **source).is_some_and(is_constant)
            }
            other => {
                other.shaped().is_some()
                    && std::mem::discriminant(other) == std::mem::discriminant(ty)
                    && other.element() == ty.element()
            }
        };
        for &source in sources[1..].iter().filter(fits).take(SOURCES) {
            let mut edited = op.clone();
            edited.operands[position] = source;
            all.push(edited);
        }
    }
    all
}

/// A direct call in place of one through a constant.
fn called_directly(module: &Module, op: &Op) -> Option<Op> {
    let (&callee, arguments) = op.operands.split_first().filter(|_| &*op.name == "func.call_indirect")?;
    let symbol = definer(module, callee)?.attr("value")?.clone();
    Some(Op { results: op.results.clone(), ..Op::new("func.call").with_operands(arguments).with("callee", symbol) })
}

/// An operand of the same type in place of the only result.
fn forwarded(module: &Module, op: &Op) -> Vec<Replacement> {
    let fits =
        |operand: &ValueId| matches!(op.results[..], [result] if module.type_of(result) == module.type_of(*operand));
    op.free_values()
        .into_iter()
        .filter(fits)
        .take(3)
        .map(|operand| Replacement { results: vec![operand], ..Replacement::default() })
        .collect()
}

/// One arm of a branch, one iteration of a loop, or the body of a callee.
fn inlined(module: &mut Module, op: &Op, values: &Values) -> Vec<Replacement> {
    let callee = op.attr("callee").and_then(Attr::as_str).and_then(|name| module.symbol(name)).cloned();
    let given: Option<Vec<ValueId>> = match (&callee, &*op.name) {
        (Some(_), _) | (_, "scf.while") => Some(op.operands.clone()),
        (_, "scf.for") => Some(op.operands.iter().take(1).chain(op.operands.iter().skip(3)).copied().collect()),
        _ => None,
    };
    let mut inline = |block: &Block, induction: Option<i128>| {
        let mut replacement = Replacement::default();
        match given.as_ref().filter(|given| given.len() == block.arguments.len()) {
            Some(given) => replacement.results.clone_from(given),
            None => block.arguments.iter().try_for_each(|&argument| replacement.add(module, argument, values))?,
        }
        if let Some(number) = induction {
            let (ty, datum) = (
                module.type_of(block.arguments[0]).clone(),
                Datum { shape: None, elements: vec![Number::Int(number)] },
            );
            replacement.results[0] = replacement.constant(module, &ty, &datum)?;
        }
        let mut names = block.arguments.iter().copied().zip(std::mem::take(&mut replacement.results)).collect();
        replacement.ops.extend(fresh_copy(module, &block.ops, &mut names));
        let yielded = replacement.ops.pop()?.operands;
        replacement.results = yielded.get(yielded.len().checked_sub(op.results.len())?..)?.to_vec();
        Some(replacement)
    };
    let regions = callee
        .as_ref()
        .unwrap_or(op)
        .regions
        .iter()
        .filter(|region| region.blocks.len() == 1 && op.symbol_name().is_none());
    let inductions = [None].into_iter().chain(later_iterations(op, values).into_iter().map(Some));
    regions
        .flat_map(|region| inductions.clone().map(|induction| (&region.blocks[0], induction)))
        .filter_map(|(block, induction)| inline(block, induction))
        .collect()
}

/// An `scf.for` from 0 in steps of 1, for a few numbers of iterations.
fn counted_from_zero(module: &mut Module, op: &Op) -> Vec<Replacement> {
    let mut counting = |trips| {
        let (mut replacement, mut edited) =
            (Replacement { results: op.results.clone(), ..Replacement::default() }, op.clone());
        for (operand, number) in edited.operands.iter_mut().zip([0, trips, 1]) {
            let (ty, datum) =
                (module.type_of(*operand).clone(), Datum { shape: None, elements: vec![Number::Int(number)] });
            *operand = replacement.constant(module, &ty, &datum)?;
        }
        replacement.ops.push(edited);
        Some(replacement)
    };
    (0..4).filter(|_| &*op.name == "scf.for").filter_map(&mut counting).collect()
}

/// The induction values of an `scf.for` that carries nothing, after the first.
fn later_iterations(op: &Op, values: &Values) -> Vec<i128> {
    let bound =
        |operand| if let [Number::Int(number)] = values.get(operand)?.elements[..] { Some(number) } else { None };
    match op.operands.iter().map(bound).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[lower, upper, step]) if &*op.name == "scf.for" => {
            std::iter::successors(Some(lower), |last| last.checked_add(step))
                .take_while(|&value| value < upper)
                .skip(1)
                .take(ITERATIONS)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The op without one of the values that its regions yield. A loop's initial value stands in for the carried one.
fn without_result(op: &Op, position: usize) -> Option<Replacement> {
    let (mut shorter, mut results) = (op.clone(), op.results.clone());
    shorter.results.remove(position);
    let first_initial = match &*op.name {
        "scf.for" => Some(3),
        "scf.while" if op.operands.len() == op.results.len() => Some(0),
        "scf.if" | "scf.index_switch" | "scf.execute_region" => None,
        _ => return None,
    };
    let initial = first_initial.map(|first| shorter.operands.remove(first + position));
    for block in shorter.blocks_mut() {
        // The carried values are the last arguments of a block, and the last operands of its terminator.
        let from_end = |values: &mut Vec<ValueId>| {
            values.len().checked_sub(op.results.len() - position).map(|index| values.remove(index))
        };
        if let Some(terminator) = block.ops.last_mut().filter(|last| last.dialect() == "scf") {
            from_end(&mut terminator.operands)?;
        }
        if let Some(initial) = initial {
            let argument = from_end(&mut block.arguments)?;
            super::surgery::rename_uses(&mut block.ops, &HashMap::from([(argument, initial)]));
            results[position] = initial;
        }
    }
    Some(Replacement { ops: vec![shorter], results, ..Replacement::default() })
}

/// The op without each attribute that may be optional. The verifier refuses the loss of one that is not.
fn without_attributes(op: &Op) -> impl Iterator<Item = Op> {
    let entries = op.properties.entries();
    let is_a_flag = |(name, attr): &&(plumb_ir::Name, Attr)| {
        matches!(attr, Attr::Unit | Attr::Number(..) | Attr::Opaque(_))
            && &**name != "value"
            && attr.keywords().all(|word| word != "none")
    };
    entries.iter().filter(is_a_flag).map(|dropped| Op {
        properties: entries.iter().filter(|entry| entry.0 != dropped.0).cloned().collect(),
        ..op.clone()
    })
}

/// The op with a small number in place of a larger, or with a splat or a count in place of many.
fn smaller_constants(op: &Op) -> Vec<Op> {
    let small = |number: i128, ty: &Type| match ty {
        Type::Float(kind) => kind.encode(number as f64),
        _ => Int::from_signed(number, ty.width().unwrap_or(64).clamp(1, 128)).unsigned(),
    };
    let smaller = |attr: &Attr| match attr {
        Attr::Number(_, ty) => {
            [0, 1, -1, 2, 4, 1 << 8, 1 << 16, 1 << 32].map(|number| Attr::Number(small(number, ty), ty.clone())).into()
        }
        Attr::Dense(dense) if !dense.elements.is_empty() => {
            let small = |number| small(number, dense.ty.element());
            let fills = [vec![small(0)], vec![small(1)], (1..).take(dense.elements.len()).map(small).collect()];
            fills.map(|elements| Attr::Dense(Rc::new(Dense { ty: dense.ty.clone(), elements }))).into()
        }
        _ => Vec::new(),
    };
    let edits = |name: &'static str| {
        op.attr(name).map(smaller).unwrap_or_default().into_iter().map(move |attr| op.clone().with(name, attr))
    };
    ["value", "initial_value"].into_iter().flat_map(edits).collect()
}

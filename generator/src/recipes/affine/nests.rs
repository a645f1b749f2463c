//! Adjacent loop nests over a few buffers, with and without dependences: what the loop transformations look for.
//!
//! Most accesses are affine. The others go through an alias, a call or `memref`, which an analysis can overlook.

use super::{by, map_attr};
use crate::builder::Builder;
use crate::recipes::calls::{direct_call, function};
use crate::recipes::payload::Payload;
use crate::recipes::slices::whole;
use crate::recipes::views::erased;
use plumb_ir::AffineExpr::{Constant, Dim, Symbol};
use plumb_ir::AffineOp::{Add, FloorDiv, Mod, Mul};
use plumb_ir::{AffineExpr, AffineMap, AffineSet, Attr, Block, Dense, Op, Region, Type, ValueId};
use std::rc::Rc;

/// A loop runs at most this often, and a buffer is a little longer, to leave room for offsets.
const MAX_EXTENT: i64 = 5;

#[derive(Clone)]
struct Buffer {
    value: ValueId,
    sizes: Vec<i64>,
}

#[derive(Clone)]
struct Access {
    buffer: Buffer,
    indices: Vec<AffineExpr>,
}

#[derive(Clone)]
struct Loop {
    lower: Vec<AffineExpr>,
    upper: Vec<AffineExpr>,
    step: i64,
}

/// A value that the loops of a nest carry in their `iter_args`.
#[derive(Clone, Copy)]
struct Reduction {
    /// What the outermost loop starts from.
    initial: ValueId,
    /// The block argument of the innermost loop.
    argument: ValueId,
}

struct Nests {
    element: Type,
    extent: i64,
    buffers: Vec<Buffer>,
    /// The one symbol of every map. The compiler cannot see its value.
    symbol: ValueId,
    symbol_value: i64,
    /// The loops of the nest that is being written, or of the last one.
    loops: Vec<Loop>,
    inductions: Vec<ValueId>,
    /// The values of the induction variables in each iteration. If a loop is empty, those that they would start with.
    points: Vec<Vec<i64>>,
    /// The stores so far. The indices of one are cleared when they no longer refer to the current loops.
    stores: Vec<Access>,
}

impl Nests {
    fn values(&self, exprs: &[AffineExpr], point: &[i64]) -> Vec<i64> {
        let map = AffineMap { dims: point.len(), symbols: 1, results: exprs.to_vec() };
        plumb_oracle::evaluate(&map, &[point, &[self.symbol_value]].concat()).unwrap_or_default()
    }

    /// A map of the first `dims` induction variables, and its operands.
    fn map(&self, dims: usize, exprs: &[AffineExpr]) -> (Attr, Vec<ValueId>) {
        let uses_symbol = exprs.iter().any(|expr| expr.to_string().contains('s'));
        let mut operands = self.inductions[..dims].to_vec();
        if uses_symbol {
            operands.push(self.symbol);
        }
        (map_attr(dims, usize::from(uses_symbol), exprs.to_vec()), operands)
    }

    fn draw_loop(&self, b: &mut Builder, depth: usize) -> Loop {
        let first = b.one_of(&[0, 0, 0, 0, 0, 1, 2, -2]);
        let outer = Dim(b.below(depth));
        let mut lower = vec![Constant(first)];
        let mut upper = vec![Constant(first + self.extent)];
        match b.below(16) {
            0 | 1 => upper = vec![Symbol(0)],
            2 => upper.push(Symbol(0)),
            3 => lower.push(by(Symbol(0), Add, -3)),
            4 => upper = vec![Constant(first + b.between(0..=self.extent))],
            5 if depth > 0 => upper.push(by(outer, Add, 1)),
            6 if depth > 0 => lower = vec![outer],
            7 if self.symbol_value <= 0 => lower = vec![Constant(first + self.extent + 1)],
            8..=11 if self.symbol_value < 0 => upper = vec![by(Symbol(0), Add, first)],
            _ => {}
        }
        Loop { lower, upper, step: b.one_of(&[1, 1, 1, 1, 1, 1, 2, 3]) }
    }

    /// Begins a nest. It often has the same loops as the one before, as loop fusion wants of a producer and a consumer.
    fn open(&mut self, b: &mut Builder) {
        if self.loops.is_empty() || b.one_in(3) {
            let rank = self.buffers.iter().map(|buffer| buffer.sizes.len()).max().unwrap_or(1);
            let count = rank + usize::from(b.one_in(5));
            self.loops = (0..count).map(|depth| self.draw_loop(b, depth)).collect();
            for store in &mut self.stores {
                store.indices.clear();
            }
        }
        self.inductions = self.loops.iter().map(|_| b.module.new_value(Type::Index)).collect();
        self.points = vec![Vec::new()];
        for Loop { lower, upper, step } in &self.loops {
            let mut points = Vec::new();
            for outer in &self.points {
                let lower = self.values(lower, outer).into_iter().max().unwrap_or(0);
                let upper = self.values(upper, outer).into_iter().min().unwrap_or(0).max(lower + 1);
                for induction in (lower..upper).step_by(*step as usize) {
                    points.push([&outer[..], &[induction]].concat());
                }
            }
            self.points = points;
        }
    }

    /// An expression that stays within a size. It mostly follows the loop at `depth`.
    fn index(&self, b: &mut Builder, depth: usize, size: i64) -> AffineExpr {
        let own = Dim(depth);
        let other = Dim(b.below(self.loops.len()));
        let expr = match b.below(20) {
            0..=2 => Constant(b.between(0..=size - 1)),
            3 => by(own, Mul, -1),
            4 => by(own, b.one_of(&[Mod, FloorDiv, Mul]), 2),
            5 => own.with(Add, other),
            6 | 7 => other,
            8 => own.with(Add, Symbol(0)),
            _ => own,
        };
        let values: Vec<i64> =
            self.points.iter().flat_map(|point| self.values(std::slice::from_ref(&expr), point)).collect();
        let (least, greatest) =
            values.iter().fold((i64::MAX, i64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        // Adding any of these keeps every value in bounds.
        let shifts = -least..=size - 1 - greatest;
        if shifts.is_empty() {
            by(expr, Mod, size)
        } else if shifts.contains(&0) && !b.one_in(3) {
            expr
        } else {
            by(expr, Add, b.between(shifts))
        }
    }

    fn access(&self, b: &mut Builder, buffer: Buffer) -> Access {
        // A buffer with fewer dimensions than there are loops follows the outer loops or the inner ones.
        let skipped = self.loops.len().saturating_sub(buffer.sizes.len()) * b.below(2);
        let index = |(dim, &size): (usize, &i64)| self.index(b, (skipped + dim).min(self.loops.len() - 1), size);
        Access { indices: buffer.sizes.iter().enumerate().map(index).collect(), buffer }
    }

    /// An `affine` access, or now and then the same in `memref`.
    fn accessing(&self, b: &mut Builder, body: &mut Payload, access: &Access, stored: Option<ValueId>) -> Op {
        let verb = if stored.is_some() { "store" } else { "load" };
        let depth = self.inductions.len();
        let leading: Vec<ValueId> = stored.into_iter().chain([access.buffer.value]).collect();
        if !b.one_in(16) {
            let (map, operands) = self.map(depth, &access.indices);
            return Op::new(format!("affine.{verb}")).with_operands(&leading).with_operands(&operands).with("map", map);
        }
        let mut indices = Vec::new();
        for index in &access.indices {
            let (map, operands) = self.map(depth, std::slice::from_ref(index));
            let apply = Op::new("affine.apply").with_operands(&operands).with("map", map);
            indices.push(body.add(b, apply, &Type::Index));
        }
        Op::new(format!("memref.{verb}")).with_operands(&leading).with_operands(&indices)
    }

    /// Loads what an earlier statement has stored, or something near it, or anything.
    fn load(&self, b: &mut Builder, body: &mut Payload) -> ValueId {
        let earlier = self.stores.last().filter(|_| !b.one_in(3));
        let any_buffer = b.one_of(&self.buffers);
        let access = match earlier {
            Some(store) if !store.indices.is_empty() && !b.one_in(4) => store.clone(),
            Some(store) => self.access(b, store.buffer.clone()),
            None => self.access(b, any_buffer),
        };
        let load = self.accessing(b, body, &access, None);
        body.add(b, load, &self.element)
    }

    /// A scalar from outside the nest, an induction variable, or mostly a load.
    fn term(&self, b: &mut Builder, body: &mut Payload) -> ValueId {
        let kind = b.below(8);
        let induction = b.one_of(&self.inductions);
        match kind {
            0 => b.scalar(&self.element),
            1 => body.counted(b, induction, &self.element),
            _ => self.load(b, body),
        }
    }

    /// One term, or a binary op of two.
    fn value(&self, b: &mut Builder, body: &mut Payload) -> ValueId {
        let first = self.term(b, body);
        if b.one_in(3) {
            return first;
        }
        let second = self.term(b, body);
        body.binary(b, [first, second])
    }

    fn store(&mut self, b: &mut Builder, body: &mut Payload) {
        let value = self.value(b, body);
        let buffer = b.one_of(&self.buffers);
        let access = self.access(b, buffer);
        let store = self.accessing(b, body, &access, Some(value));
        body.effect(b, store);
        self.stores.push(access);
    }

    /// A store that is the same in every iteration.
    fn invariant_store(&mut self, b: &mut Builder, body: &mut Payload) {
        let value = b.scalar(&self.element);
        let buffer = b.one_of(&self.buffers);
        let store = Self::fixed(b, "affine.store", &[value, buffer.value], &buffer);
        body.effect(b, store);
        self.stores.push(Access { buffer, indices: Vec::new() });
    }

    /// An integer set of one or two constraints on the induction variables and the symbol.
    fn draw_condition(&self, b: &mut Builder) -> AffineSet {
        let dims = self.loops.len();
        let mut results = Vec::new();
        let mut is_equality = Vec::new();
        for _ in 0..=b.below(2) {
            let induction = Dim(b.below(dims));
            let factor = b.one_of(&[1, -1, 1, 2]);
            let offset = b.between(-3..=3);
            let expr = match b.below(4) {
                0 => by(induction, Mod, 2),
                1 => induction.with(Add, by(Symbol(0), Mul, -1)),
                _ => induction,
            };
            results.push(by(by(expr, Mul, factor), Add, offset));
            is_equality.push(b.one_in(4));
        }
        AffineSet { map: AffineMap { dims, symbols: 1, results }, is_equality }
    }

    /// A store within an `affine.if`, and now and then another in its `else` region.
    fn guarded(&mut self, b: &mut Builder, body: &mut Payload) {
        let set = self.draw_condition(b);
        let operands = [&self.inductions[..], &[self.symbol]].concat();
        let filled_arms = if b.one_in(3) { 2 } else { 1 };
        let mut arms = vec![Region::default(); 2];
        for arm in &mut arms[..filled_arms] {
            let mut arm_body = Payload::default();
            self.store(b, &mut arm_body);
            *arm = arm_body.block(b, Vec::new(), "affine.yield", &[]).into();
        }
        let mut op = Op::new("affine.if").with_operands(&operands).with_regions(arms);
        // `condition` is an inherent attribute in some versions of MLIR and a discardable one in others.
        op.attributes.set("condition", Attr::Set(Rc::new(set)));
        body.effect(b, op);
    }

    /// An access to an element that is the same in every iteration.
    fn fixed(b: &mut Builder, name: &str, leading: &[ValueId], buffer: &Buffer) -> Op {
        let indices = buffer.sizes.iter().map(|&size| Constant(b.between(0..=size - 1))).collect();
        Op::new(name).with_operands(leading).with("map", map_attr(0, 0, indices))
    }

    /// A call of a new function that changes one element.
    fn call(&self, b: &mut Builder, body: &mut Payload) {
        let buffer = self.stores.last().map_or_else(|| self.buffers[0].clone(), |store| store.buffer.clone());
        let name = b.symbol("f");
        let ty = b.ty(buffer.value);
        let argument = b.module.new_value(ty.clone());
        let mut callee = Payload::default();
        let load = Self::fixed(b, "affine.load", &[argument], &buffer);
        let old = callee.add(b, load, &self.element);
        let new = callee.binary(b, [old, old]);
        let store = Self::fixed(b, "affine.store", &[new, argument], &buffer);
        callee.effect(b, store);
        let block = callee.block(b, vec![argument], "func.return", &[]);
        let definition = b.detached(function(&name, vec![ty], Vec::new(), block.into()), &[]);
        b.module.body_mut().push(definition);
        body.effect(b, direct_call(&name, &[buffer.value]));
    }

    fn as_for(&self, depth: usize, body: Block, initial: &[ValueId]) -> Op {
        let Loop { lower, upper, step } = &self.loops[depth];
        let bound = |exprs: &[AffineExpr]| {
            let uses_outer_loops = exprs.iter().any(|expr| expr.to_string().contains('d'));
            self.map(if uses_outer_loops { depth } else { 0 }, exprs)
        };
        let (lower_map, lower_operands) = bound(lower);
        let (upper_map, upper_operands) = bound(upper);
        Op::new("affine.for")
            .with_segments(&[&lower_operands, &upper_operands, initial])
            .with_regions(vec![body.into()])
            .with("lowerBoundMap", lower_map)
            .with("upperBoundMap", upper_map)
            .with("step", Attr::int((*step).into(), Type::Index))
    }

    /// The outermost loop as an `affine.parallel`. The oracle refuses it if its iterations race.
    fn as_parallel(&self, body: Block) -> Op {
        let Loop { lower, upper, step } = &self.loops[0];
        let mut op = Op::new("affine.parallel");
        for (side, exprs) in [("lower", lower), ("upper", upper)] {
            let (map, operands) = self.map(0, exprs);
            let elements = vec![exprs.len() as u128];
            let groups = Attr::Dense(Rc::new(Dense { ty: Type::tensor(vec![1], Type::I32), elements }));
            op = op
                .with_operands(&operands)
                .with(&format!("{side}BoundsMap"), map)
                .with(&format!("{side}BoundsGroups"), groups);
        }
        op = op.with("steps", Attr::Array([Attr::i64(*step)].into())).with("reductions", Attr::Array([].into()));
        op.with_regions(vec![body.into()])
    }

    /// The statements of the innermost loop. A reduction takes the place of the first.
    fn statements(&mut self, b: &mut Builder, has_reduction: bool) -> Payload {
        let mut body = Payload::default();
        for turn in usize::from(has_reduction)..b.one_of(&[1, 1, 1, 2]) {
            match b.below(8) {
                0 => self.guarded(b, &mut body),
                1 => self.invariant_store(b, &mut body),
                _ => self.store(b, &mut body),
            }
            if turn == 0 && b.one_in(4) {
                self.call(b, &mut body);
            }
        }
        body
    }

    /// Combines a new term with the value that the innermost loop carries.
    fn accumulate(&self, b: &mut Builder, body: &mut Payload, sum: ValueId) -> ValueId {
        let term = self.value(b, body);
        let (name, _) = b.reduction_op(&self.element);
        // Passes reassociate a reduction, which would change how a sum of floats rounds.
        let name = if name == "arith.addf" { "arith.maximumf" } else { name };
        body.apply(b, name, &[sum, term])
    }

    /// The body of the outermost loop, written from the innermost loop outwards. Each loop has results of `types`.
    fn outermost_body(&mut self, b: &mut Builder, reduction: Option<Reduction>, types: &[Type]) -> Block {
        let mut body = self.statements(b, reduction.is_some());
        let mut carried = reduction.map(|reduction| reduction.argument);
        let mut yielded = carried.map(|sum| self.accumulate(b, &mut body, sum));
        for depth in (1..self.loops.len()).rev() {
            // Each loop starts from the value that the loop around it carries.
            let outer_carried = carried.map(|_| b.module.new_value(self.element.clone()));
            let arguments = [self.inductions[depth]].into_iter().chain(carried).collect();
            let block = body.block(b, arguments, "affine.yield", yielded.as_slice());
            let op = b.detached(self.as_for(depth, block, outer_carried.as_slice()), types);
            carried = outer_carried;
            yielded = op.results.first().copied();
            body = Payload(vec![op]);
        }
        let arguments = [self.inductions[0]].into_iter().chain(carried).collect();
        body.block(b, arguments, "affine.yield", yielded.as_slice())
    }

    fn nest(&mut self, b: &mut Builder) -> Option<()> {
        self.open(b);
        let mut reduction = None;
        let mut types = Vec::new();
        if b.one_in(6) {
            let initial = b.scalar(&self.element);
            reduction = Some(Reduction { initial, argument: b.module.new_value(self.element.clone()) });
            types.push(self.element.clone());
        }
        let block = self.outermost_body(b, reduction, &types);
        if reduction.is_none() && b.one_in(8) && b.attempt(self.as_parallel(block.clone()), &[]).is_some() {
            return Some(());
        }
        let initial = reduction.map(|reduction| reduction.initial);
        let mut op = self.as_for(0, block, initial.as_slice());
        // Some passes look only at a loop that begins a function.
        if b.one_in(6) {
            let alone = b.detached(op, &types);
            let body = b.terminated(vec![alone.clone()], Op::new("func.return"), &alone.results);
            op = b.outline(body.into(), types.clone(), None);
        }
        for sum in b.attempt(op, &types)? {
            b.offer(sum);
        }
        Some(())
    }

    /// A load or a store outside any loop.
    fn access_between_nests(&self, b: &mut Builder) -> Option<()> {
        let buffer = b.one_of(&self.buffers);
        if b.one_in(3) {
            let value = b.scalar(&self.element);
            let store = Self::fixed(b, "affine.store", &[value, buffer.value], &buffer);
            b.attempt(store, &[])?;
        } else {
            let load = Self::fixed(b, "affine.load", &[buffer.value], &buffer);
            let loaded = b.attempt(load, std::slice::from_ref(&self.element))?.pop()?;
            b.offer(loaded);
        }
        Some(())
    }
}

impl Builder<'_> {
    /// The same buffer by another value: a second `get_global`, a cast, a view of all of it, or the result of a choice
    /// or a call.
    fn second_handle(&mut self, buffer: ValueId) -> Option<ValueId> {
        let ty = self.ty(buffer);
        if self.one_in(2) {
            return self.alias(buffer);
        }
        if self.one_in(5) {
            let sizes = self.sizes(buffer)?;
            let dims: Vec<usize> = (0..sizes.len()).collect();
            return self.sliced(buffer, &whole(sizes), &dims);
        }
        match self.scope().ops.iter().find(|op| op.results == [buffer] && &*op.name == "memref.get_global") {
            Some(op) => self.emit(op.clone(), ty),
            None => self.cast(buffer, &erased(&ty)),
        }
    }

    /// Most passes want static sizes and the identity layout. A buffer that is only allocated is a temporary to them.
    fn nest_buffer(&mut self, sizes: &[i64], element: &Type) -> Option<ValueId> {
        match self.below(8) {
            0 => self.strided_view(sizes, element),
            1 | 2 => self.buffer(sizes, element),
            _ => self.global(sizes, element, false, None),
        }
    }
}

pub(in crate::recipes) fn nests(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > 3 {
        return None;
    }
    let element = b.plain_type();
    let rank = b.one_of(&[1, 1, 2, 2, 2, 3]);
    let extent = b.between(2..=MAX_EXTENT);
    let extent = if rank == 3 { 2 } else { extent };
    let mut buffers = Vec::<Buffer>::new();
    for _ in 0..b.one_of(&[2, 1, 2, 3]) {
        let buffer_rank = if b.one_in(5) { 1 } else { rank };
        let sizes: Vec<i64> = (0..buffer_rank).map(|_| extent + b.one_of(&[0, 1, 1, 2])).collect();
        buffers.push(Buffer { value: b.nest_buffer(&sizes, &element)?, sizes });
    }
    let distinct = buffers.len();
    if b.one_in(3) {
        buffers.push(Buffer { value: b.second_handle(buffers[0].value)?, ..buffers[0].clone() });
    }
    let symbol_value = b.one_of(&[extent, 0, extent - 1, 1, extent, -2]);
    let symbol = b.input(&Type::Index, symbol_value as u128);
    let mut nests = Nests {
        element,
        extent,
        buffers,
        symbol,
        symbol_value,
        loops: Vec::new(),
        inductions: Vec::new(),
        points: Vec::new(),
        stores: Vec::new(),
    };
    for turn in 0..b.one_of(&[2, 1, 2, 3]) {
        if turn > 0 && b.one_in(4) {
            nests.access_between_nests(b);
        }
        nests.nest(b)?;
    }
    // Some written buffers are not printed, since a pass may shrink or drop a buffer that nothing reads afterwards.
    let last_written = nests.stores.last().map(|store| store.buffer.value);
    let (originals, aliases) = nests.buffers.split_at(distinct);
    for buffer in originals {
        let is_written = nests.stores.iter().any(|store| store.buffer.value == buffer.value);
        if Some(buffer.value) == last_written || (is_written && !b.one_in(3)) {
            b.show(buffer.value);
        }
    }
    if let Some(alias) = aliases.iter().find(|alias| Some(alias.value) == last_written) {
        b.show(alias.value);
    }
    Some(())
}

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
use plumb_ir::{AffineExpr, AffineMap, AffineSet, Attr, Dense, Op, Region, Type, ValueId};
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

struct Nests {
    element: Type,
    extent: i64,
    buffers: Vec<Buffer>,
    /// The one symbol of every map, which the compiler cannot see, and its value.
    symbol: (ValueId, i64),
    /// The loops of the nest that is being written, or of the last one.
    loops: Vec<Loop>,
    inductions: Vec<ValueId>,
    /// The values of the induction variables in each iteration. If a loop is empty, those that they would start with.
    points: Vec<Vec<i64>>,
    stores: Vec<Access>,
}

impl Nests {
    fn values(&self, exprs: &[AffineExpr], point: &[i64]) -> Vec<i64> {
        let map = AffineMap { dims: point.len(), symbols: 1, results: exprs.to_vec() };
        plumb_oracle::evaluate(&map, &[point, &[self.symbol.1]].concat()).unwrap_or_default()
    }

    /// A map of the first `dims` induction variables, and its operands.
    fn map(&self, dims: usize, exprs: &[AffineExpr]) -> (Attr, Vec<ValueId>) {
        let symbol = exprs.iter().any(|expr| expr.to_string().contains('s')).then_some(self.symbol.0);
        (
            map_attr(dims, symbol.iter().len(), exprs.to_vec()),
            self.inductions[..dims].iter().copied().chain(symbol).collect(),
        )
    }

    fn draw_loop(&self, b: &mut Builder, depth: usize) -> Loop {
        let (first, outer) = (b.one_of(&[0, 0, 0, 0, 0, 1, 2, -2]), Dim(b.below(depth)));
        let (mut lower, mut upper) = (vec![Constant(first)], vec![Constant(first + self.extent)]);
        match b.below(16) {
            0 | 1 => upper = vec![Symbol(0)],
            2 => upper.push(Symbol(0)),
            3 => lower.push(by(Symbol(0), Add, -3)),
            4 => upper = vec![Constant(first + b.between(0..=self.extent))],
            5 if depth > 0 => upper.push(by(outer, Add, 1)),
            6 if depth > 0 => lower = vec![outer],
            7 if self.symbol.1 <= 0 => lower = vec![Constant(first + self.extent + 1)],
            8..=11 if self.symbol.1 < 0 => upper = vec![by(Symbol(0), Add, first)],
            _ => {}
        }
        Loop { lower, upper, step: b.one_of(&[1, 1, 1, 1, 1, 1, 2, 3]) }
    }

    /// A consumer often has the very loops of its producer.
    fn open(&mut self, b: &mut Builder) {
        if self.loops.is_empty() || b.one_in(3) {
            let most = self.buffers.iter().map(|buffer| buffer.sizes.len()).max().unwrap_or(1);
            self.loops = (0..most + usize::from(b.one_in(5))).map(|depth| self.draw_loop(b, depth)).collect();
            self.stores.iter_mut().for_each(|store| store.indices.clear());
        }
        self.inductions = self.loops.iter().map(|_| b.module.new_value(Type::Index)).collect();
        self.points = vec![Vec::new()];
        for Loop { lower, upper, step } in &self.loops {
            let inner = |point: &Vec<i64>| {
                let lower = self.values(lower, point).into_iter().max().unwrap_or(0);
                let upper = self.values(upper, point).into_iter().min().unwrap_or(0).max(lower + 1);
                (lower..upper).step_by(*step as usize).map(|own| [&point[..], &[own]].concat()).collect::<Vec<_>>()
            };
            self.points = self.points.iter().flat_map(inner).collect();
        }
    }

    /// An expression that stays within a size. It mostly follows the loop at `depth`.
    fn index(&self, b: &mut Builder, depth: usize, size: i64) -> AffineExpr {
        let (own, other) = (Dim(depth), Dim(b.below(self.loops.len())));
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
            values.iter().fold((i64::MAX, i64::MIN), |(low, high), &own| (low.min(own), high.max(own)));
        match -least..=size - 1 - greatest {
            shifts if shifts.is_empty() => by(expr, Mod, size),
            shifts if shifts.contains(&0) && !b.one_in(3) => expr,
            shifts => by(expr, Add, b.between(shifts)),
        }
    }

    fn access(&self, b: &mut Builder, buffer: Buffer) -> Access {
        let skipped = self.loops.len().saturating_sub(buffer.sizes.len()) * b.below(2);
        let index = |(dim, &size): (usize, &i64)| self.index(b, (skipped + dim).min(self.loops.len() - 1), size);
        Access { indices: buffer.sizes.iter().enumerate().map(index).collect(), buffer }
    }

    /// An `affine` access, or now and then the same in `memref`.
    fn accessing(&self, b: &mut Builder, body: &mut Payload, access: &Access, stored: Option<ValueId>) -> Op {
        let (verb, depth) = (if stored.is_some() { "store" } else { "load" }, self.inductions.len());
        let leading: Vec<ValueId> = stored.into_iter().chain([access.buffer.value]).collect();
        if !b.one_in(16) {
            let (map, operands) = self.map(depth, &access.indices);
            return Op::new(format!("affine.{verb}")).with_operands(&leading).with_operands(&operands).with("map", map);
        }
        let apply = |index: &AffineExpr| {
            let (map, operands) = self.map(depth, std::slice::from_ref(index));
            body.add(b, Op::new("affine.apply").with_operands(&operands).with("map", map), &Type::Index)
        };
        Op::new(format!("memref.{verb}"))
            .with_operands(&leading)
            .with_operands(&access.indices.iter().map(apply).collect::<Vec<_>>())
    }

    /// Loads what an earlier statement has stored, or something near it, or anything.
    fn load(&self, b: &mut Builder, body: &mut Payload) -> ValueId {
        let access = match (self.stores.last().filter(|_| !b.one_in(3)), b.one_of(&self.buffers)) {
            (Some(store), _) if !store.indices.is_empty() && !b.one_in(4) => store.clone(),
            (Some(store), _) => self.access(b, store.buffer.clone()),
            (None, buffer) => self.access(b, buffer),
        };
        let load = self.accessing(b, body, &access, None);
        body.add(b, load, &self.element)
    }

    fn value(&self, b: &mut Builder, body: &mut Payload) -> ValueId {
        let mut term = |b: &mut Builder| match (b.below(8), b.one_of(&self.inductions)) {
            (0, _) => b.scalar(&self.element),
            (1, induction) => body.counted(b, induction, &self.element),
            _ => self.load(b, body),
        };
        match (term(b), (!b.one_in(3)).then(|| term(b))) {
            (first, Some(second)) => body.binary(b, [first, second]),
            (only, None) => only,
        }
    }

    fn store(&mut self, b: &mut Builder, body: &mut Payload) {
        let (value, buffer) = (self.value(b, body), b.one_of(&self.buffers));
        let access = self.access(b, buffer);
        let store = self.accessing(b, body, &access, Some(value));
        body.effect(b, store);
        self.stores.push(access);
    }

    /// A store that is the same in every iteration.
    fn invariant_store(&mut self, b: &mut Builder, body: &mut Payload) {
        let (value, buffer) = (b.scalar(&self.element), b.one_of(&self.buffers));
        let store = Self::fixed(b, "affine.store", &[value, buffer.value], &buffer);
        body.effect(b, store);
        self.stores.push(Access { buffer, indices: Vec::new() });
    }

    fn guarded(&mut self, b: &mut Builder, body: &mut Payload) {
        let constraint = |b: &mut Builder| {
            let (own, factor, offset) = (Dim(b.below(self.loops.len())), b.one_of(&[1, -1, 1, 2]), b.between(-3..=3));
            let expr = match b.below(4) {
                0 => by(own, Mod, 2),
                1 => own.with(Add, by(Symbol(0), Mul, -1)),
                _ => own,
            };
            (by(by(expr, Mul, factor), Add, offset), b.one_in(4))
        };
        let (results, is_equality): (Vec<_>, _) = (0..=b.below(2)).map(|_| constraint(b)).unzip();
        let (dims, operands) = (self.loops.len(), [&self.inductions[..], &[self.symbol.0]].concat());
        let set = AffineSet { map: AffineMap { dims, symbols: 1, results }, is_equality };
        let mut arms = vec![Region::default(); 2];
        for arm in &mut arms[..1 + usize::from(b.one_in(3))] {
            let mut own = Payload::default();
            self.store(b, &mut own);
            *arm = own.block(b, Vec::new(), "affine.yield", &[]).into();
        }
        let mut op = Op::new("affine.if").with_operands(&operands).with_regions(arms);
        // It is inherent in some versions and not in others.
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
        let (name, ty, mut own) = (b.symbol("f"), b.ty(buffer.value), Payload::default());
        let argument = b.module.new_value(ty.clone());
        let load = Self::fixed(b, "affine.load", &[argument], &buffer);
        let old = own.add(b, load, &self.element);
        let new = own.binary(b, [old, old]);
        let store = Self::fixed(b, "affine.store", &[new, argument], &buffer);
        own.effect(b, store);
        let block = own.block(b, vec![argument], "func.return", &[]);
        let definition = b.detached(function(&name, vec![ty], Vec::new(), block.into()), &[]);
        b.module.body_mut().push(definition);
        body.effect(b, direct_call(&name, &[buffer.value]));
    }

    fn as_for(&self, depth: usize, body: plumb_ir::Block, initial: &[ValueId]) -> Op {
        let Loop { lower, upper, step } = &self.loops[depth];
        let dims =
            |exprs: &[AffineExpr]| if exprs.iter().any(|expr| expr.to_string().contains('d')) { depth } else { 0 };
        let [lower, upper] = [lower, upper].map(|exprs| self.map(dims(exprs), exprs));
        let op = Op::new("affine.for").with_segments(&[&lower.1, &upper.1, initial]).with_regions(vec![body.into()]);
        op.with("lowerBoundMap", lower.0)
            .with("upperBoundMap", upper.0)
            .with("step", Attr::int((*step).into(), Type::Index))
    }

    /// The outermost loop as an `affine.parallel`. The oracle refuses it if its iterations race.
    fn as_parallel(&self, body: plumb_ir::Block) -> Op {
        let (Loop { lower, upper, step }, mut op) = (&self.loops[0], Op::new("affine.parallel"));
        for (side, exprs) in [("lower", lower), ("upper", upper)] {
            let ((map, operands), elements) = (self.map(0, exprs), vec![exprs.len() as u128]);
            let groups = Attr::Dense(Rc::new(Dense { ty: Type::tensor(vec![1], Type::I32), elements }));
            op = op
                .with_operands(&operands)
                .with(&format!("{side}BoundsMap"), map)
                .with(&format!("{side}BoundsGroups"), groups);
        }
        op = op.with("steps", Attr::Array([Attr::i64(*step)].into())).with("reductions", Attr::Array([].into()));
        op.with_regions(vec![body.into()])
    }

    fn nest(&mut self, b: &mut Builder) -> Option<()> {
        self.open(b);
        let mut body = Payload::default();
        let carries = b.one_in(6).then(|| (b.scalar(&self.element), b.module.new_value(self.element.clone())));
        for turn in usize::from(carries.is_some())..b.one_of(&[1, 1, 1, 2]) {
            match b.below(8) {
                0 => self.guarded(b, &mut body),
                1 => self.invariant_store(b, &mut body),
                _ => self.store(b, &mut body),
            }
            if turn == 0 && b.one_in(4) {
                self.call(b, &mut body);
            }
        }
        // Each loop takes the sum from the one around it.
        let (mut inner, mut yielded) = (carries.map(|own| own.1), None);
        if let Some(sum) = inner {
            let (term, name) = (self.value(b, &mut body), b.reduction_op(&self.element).0);
            // Passes take floats to be associative in a reduction.
            yielded = Some(body.apply(b, if name == "arith.addf" { "arith.maximumf" } else { name }, &[sum, term]));
        }
        let types: Vec<Type> = carries.iter().map(|_| self.element.clone()).collect();
        for depth in (1..self.loops.len()).rev() {
            let outer = inner.map(|_| b.module.new_value(self.element.clone()));
            let arguments = [self.inductions[depth]].into_iter().chain(inner).collect();
            let block = body.block(b, arguments, "affine.yield", yielded.as_slice());
            let op = b.detached(self.as_for(depth, block, outer.as_slice()), &types);
            (inner, yielded) = (outer, op.results.first().copied());
            body = Payload(vec![op]);
        }
        let block =
            body.block(b, [self.inductions[0]].into_iter().chain(inner).collect(), "affine.yield", yielded.as_slice());
        if carries.is_none() && b.one_in(8) && b.attempt(self.as_parallel(block.clone()), &[]).is_some() {
            return Some(());
        }
        let mut op = self.as_for(0, block, carries.map(|own| own.0).as_slice());
        // Some passes look only at a loop that begins a function.
        if b.one_in(6) {
            let alone = b.detached(op, &types);
            let body = b.terminated(vec![alone.clone()], Op::new("func.return"), &alone.results);
            op = b.outline(body.into(), types.clone(), None);
        }
        let results = b.attempt(op, &types)?;
        results.into_iter().for_each(|sum| _ = b.offer(sum));
        Some(())
    }

    /// A load or a store outside any loop.
    fn between(&self, b: &mut Builder) -> Option<()> {
        let buffer = b.one_of(&self.buffers);
        if b.one_in(3) {
            let value = b.scalar(&self.element);
            let store = Self::fixed(b, "affine.store", &[value, buffer.value], &buffer);
            return b.attempt(store, &[]).map(drop);
        }
        let load = Self::fixed(b, "affine.load", &[buffer.value], &buffer);
        b.attempt(load, std::slice::from_ref(&self.element))?.pop().map(|value| _ = b.offer(value))
    }
}

impl Builder<'_> {
    /// The same buffer by another value: a second `get_global`, a cast, a view of all of it, or the result of a choice or a call.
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
    b.lanes().len().le(&3).then_some(())?;
    let (element, rank, extent) = (b.plain_type(), b.one_of(&[1, 1, 2, 2, 2, 3]), b.between(2..=MAX_EXTENT));
    let extent = if rank == 3 { 2 } else { extent };
    let mut buffers = Vec::<Buffer>::new();
    for _ in 0..b.one_of(&[2, 1, 2, 3]) {
        let sizes: Vec<i64> =
            (0..if b.one_in(5) { 1 } else { rank }).map(|_| extent + b.one_of(&[0, 1, 1, 2])).collect();
        buffers.push(Buffer { value: b.nest_buffer(&sizes, &element)?, sizes });
    }
    let distinct = buffers.len();
    if b.one_in(3) {
        buffers.push(Buffer { value: b.second_handle(buffers[0].value)?, ..buffers[0].clone() });
    }
    let number = b.one_of(&[extent, 0, extent - 1, 1, extent, -2]);
    let (symbol, (loops, inductions, points, stores)) =
        ((b.input(&Type::Index, number as u128), number), Default::default());
    let mut nests = Nests { element, extent, buffers, symbol, loops, inductions, points, stores };
    for turn in 0..b.one_of(&[2, 1, 2, 3]) {
        if turn > 0 && b.one_in(4) {
            nests.between(b);
        }
        nests.nest(b)?;
    }
    // A buffer that nothing reads afterwards may be shrunk or dropped.
    let last = nests.stores.last().map(|store| store.buffer.value);
    for buffer in &nests.buffers[..distinct] {
        if Some(buffer.value) == last
            || (nests.stores.iter().any(|store| store.buffer.value == buffer.value) && !b.one_in(3))
        {
            b.show(buffer.value);
        }
    }
    last.filter(|&last| nests.buffers[distinct..].iter().any(|alias| alias.value == last))
        .into_iter()
        .for_each(|alias| b.show(alias));
    Some(())
}

//! Writing ops while knowing what they compute.
//!
//! A block may run many times, and each execution is a *lane*. The *facts* of a value are its values on every lane of
//! its block. What is not known, such as the contents of memory or a sum that a loop carries, is
//! [`Scalar::Unspecified`] there. Shapes and layouts are always known.

use crate::Feature;
use crate::Lacking;
use crate::config::{MAX_KERNEL_LANES, MAX_LANES, OPS_PER_OBSERVATION};
use crate::draws::Draws;
use crate::kernel::Kernel;
use crate::schedule::Structured;
use plumb_ir::{Module, Op, Type, ValueId};
use plumb_oracle::{Array, Elements, Sandbox, Scalar, Value};
use std::collections::BTreeSet;

/// A chain may exceed the limit by this many ops. Small programs would otherwise have only chains of one step.
const CHAIN_OVERSHOOT: usize = 12;

/// An estimate of the ops that it takes to load a written element and print it.
const OPS_PER_READ_BACK: usize = 4;

/// The values of one SSA value, lane by lane.
pub(crate) type Facts = Vec<Value>;

pub(crate) struct Builder<'a> {
    pub lacking: Lacking,
    pub kernel: Option<Kernel>,
    /// The function's arguments, if the program is a model (see [`Self::is_model`]).
    pub arguments: Option<Vec<ValueId>>,
    pub bytes: Draws<'a>,
    pub module: Module,
    pub sandbox: Sandbox,
    /// The open blocks, from the body of `@main` inwards.
    pub scopes: Vec<Scope>,
    /// For each value, the depth of its scope and its facts.
    facts: Vec<(usize, Facts)>,
    /// The values that nothing uses yet. They are observed when their scope closes.
    pub unused: BTreeSet<ValueId>,
    /// The few scalar types that this program uses.
    pub palette: Vec<Type>,
    /// This program's weight for each recipe.
    pub weights: Vec<usize>,
    /// Whether it may have tensors. If so it has no `cf` and no recursion, which bufferization refuses.
    pub tensors: bool,
    pub memrefs: bool,
    /// Whether it frees its own buffers.
    pub deallocates: bool,
    /// Whether it gets a `transform` schedule.
    pub has_schedule: bool,
    /// The `linalg` ops that a schedule could work on.
    pub structured: Vec<Structured>,
    /// Whether results may be approximate just now.
    is_rough: bool,
    /// How many ops have been written.
    pub ops: usize,
    /// The innermost body ends when [`Self::committed`] reaches this.
    pub limit: usize,
    pub features: BTreeSet<Feature>,
    symbols: usize,
}

/// A block that is still being written.
#[derive(Default)]
pub(crate) struct Scope {
    pub ops: Vec<Op>,
    /// The values that later ops may use, oldest first. None is poison, and each memref is initialized.
    pub pool: Vec<ValueId>,
    /// For each lane, the lane of the enclosing scope that it belongs to.
    pub lanes: Vec<usize>,
    /// It runs once, in program order, so the sandbox holds its real memory.
    pub exact: bool,
    /// It does not run. Its lanes are those that it would have if it did.
    pub dead: bool,
    /// Its order of execution is open, so nothing in it may print or write.
    pub pure: bool,
    /// It must stay a single block through the whole lowering, so it holds no control flow.
    pub flat: bool,
    /// Its facts are only those of a loop's first iteration so far, so its pool must not be drawn from.
    pub provisional: bool,
    /// It lies in a loop that changes a shape.
    pub reshaping: bool,
    /// Some threads of a kernel may run it, or run it again, and others not.
    pub divergent: bool,
    /// Heap buffers to free at the end.
    pub owned: Vec<ValueId>,
    /// Elements that were written, to read back at the end.
    pub written: Vec<(ValueId, Vec<ValueId>)>,
}

/// Whether an op is defined, and gives a definite result, whatever its operands' elements are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Domain {
    Total,
    Partial,
}

impl<'a> Builder<'a> {
    pub fn new(bytes: &'a [u8], lacking: Lacking) -> Self {
        Self {
            lacking,
            kernel: None,
            arguments: None,
            bytes: Draws::new(bytes),
            module: Module::default(),
            sandbox: Sandbox::default(),
            scopes: vec![Scope { lanes: vec![0], exact: true, ..Scope::default() }],
            facts: Vec::new(),
            unused: BTreeSet::new(),
            palette: Vec::new(),
            weights: Vec::new(),
            tensors: false,
            memrefs: false,
            deallocates: false,
            has_schedule: false,
            structured: Vec::new(),
            is_rough: false,
            ops: 0,
            limit: 0,
            features: BTreeSet::new(),
            symbols: 0,
        }
    }

    /// Whether it writes for [`Profile::Tensors`](crate::Profile::Tensors), where every size is static and none is 0.
    pub fn is_model(&self) -> bool {
        self.arguments.is_some()
    }

    pub fn scope(&self) -> &Scope {
        &self.scopes[self.scopes.len() - 1]
    }

    pub fn scope_mut(&mut self) -> &mut Scope {
        let innermost = self.scopes.len() - 1;
        &mut self.scopes[innermost]
    }

    pub fn lanes(&self) -> std::ops::Range<usize> {
        0..self.scope().lanes.len()
    }

    /// The ops that are written, and those that observing the unused values will take.
    pub fn committed(&self) -> usize {
        let written: usize = self.scopes.iter().map(|scope| scope.written.len()).sum();
        self.ops + OPS_PER_OBSERVATION * self.unused.len() + OPS_PER_READ_BACK * written
    }

    /// Whether a chain of ops may take another step without going far beyond the limit.
    pub fn has_room(&self) -> bool {
        self.is_model() || self.committed() < self.limit + CHAIN_OVERSHOOT
    }

    /// Runs `write` in the body of `@main`, ahead of the ops that are still open.
    pub fn in_main<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.scopes.split_off(1);
        let result = write(self);
        self.scopes.extend(inner);
        result
    }

    /// How often the innermost block may be repeated.
    pub fn room_for_lanes(&self) -> usize {
        let most = if self.in_kernel() { MAX_KERNEL_LANES } else { MAX_LANES };
        most / self.lanes().len()
    }

    pub fn ty(&self, value: ValueId) -> Type {
        self.module.type_of(value).clone()
    }

    pub fn symbol(&mut self, stem: &str) -> String {
        self.symbols += 1;
        format!("{stem}{}", self.symbols)
    }

    /// What `value` is on a lane of the innermost scope.
    pub fn fact(&self, value: ValueId, lane: usize) -> &Value {
        let (depth, facts) = &self.facts[value.index()];
        // Follow the lane outwards to the scope that defines the value.
        let outer_lane = self.scopes[depth + 1..].iter().rev().fold(lane, |lane, scope| scope.lanes[lane]);
        &facts[outer_lane]
    }

    pub fn facts(&self, value: ValueId) -> impl Iterator<Item = &Value> {
        self.lanes().map(move |lane| self.fact(value, lane))
    }

    pub fn is_local(&self, value: ValueId) -> bool {
        self.facts[value.index()].0 == self.scopes.len() - 1
    }

    /// Sets the facts of a value of the innermost scope.
    pub fn set_facts(&mut self, value: ValueId, facts: Facts) {
        self.facts.resize(self.module.value_count(), (0, Vec::new()));
        self.facts[value.index()] = (self.scopes.len() - 1, facts);
    }

    pub fn new_value(&mut self, ty: Type, facts: Facts) -> ValueId {
        let value = self.module.new_value(ty);
        self.set_facts(value, facts);
        value
    }

    /// The facts of a scalar about which nothing is known.
    pub fn unknown(&self) -> Facts {
        self.lanes().map(|_| Scalar::Unspecified.into()).collect()
    }

    /// Lets later ops use the value, and has it observed if none does.
    pub fn offer(&mut self, value: ValueId) -> ValueId {
        self.unused.insert(value);
        self.share(value)
    }

    /// Lets later ops use the value.
    pub fn share(&mut self, value: ValueId) -> ValueId {
        self.scope_mut().pool.push(value);
        if let (Value::MemRef(view), Some(layout)) =
            (self.fact(value, 0), self.ty(value).shaped().and_then(|ty| ty.strided()))
        {
            self.features.extend(crate::feature::of_view(view, &layout));
        }
        value
    }

    /// Gives `op` new results of these types, and counts it. It is for the caller to put it into a block.
    pub fn detached(&mut self, mut op: Op, results: &[Type]) -> Op {
        op.results = results.iter().map(|ty| self.module.new_value(ty.clone())).collect();
        for operand in &op.operands {
            self.unused.remove(operand);
        }
        self.ops += 1;
        op
    }

    /// Runs an op on one lane. `None` if the oracle stops there or relies on a disputed reading, or if a result is
    /// approximate outside [`Self::roughly`].
    pub fn run(&mut self, op: &Op, lane: usize) -> Option<Vec<Value>> {
        let free = if op.regions.is_empty() { op.operands.clone() } else { op.free_values() };
        for value in free {
            let fact = self.fact(value, lane).clone();
            self.sandbox.set(value, fact);
        }
        let results = self.sandbox.execute(&self.module, op).ok();
        let is_disputed = self.sandbox.take_disputed();
        let is_approximate = self.sandbox.take_approximate();
        if is_disputed || (is_approximate && !self.is_rough) {
            return None;
        }
        results
    }

    /// Lets `write` use ops with approximate results. It must keep those from every other op.
    pub fn roughly<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let was_rough = std::mem::replace(&mut self.is_rough, true);
        let result = write(self);
        self.is_rough = was_rough;
        result
    }

    /// The facts of each result of an op that is not written yet, if it is defined on every lane.
    pub fn evaluate(&mut self, op: &mut Op, results: &[Type]) -> Option<Vec<Facts>> {
        op.results = results.iter().map(|ty| self.module.new_value(ty.clone())).collect();
        let mut facts = vec![Vec::new(); results.len()];
        for lane in self.lanes() {
            let values = self.run(op, lane)?;
            for (facts, value) in facts.iter_mut().zip(values) {
                facts.push(value);
            }
        }
        Some(facts)
    }

    /// Writes an op whose results have these facts, without running it.
    pub fn assume(&mut self, op: Op, results: &[Type], facts: Vec<Facts>) -> Vec<ValueId> {
        let op = self.detached(op, results);
        for (&result, facts) in op.results.iter().zip(facts) {
            self.set_facts(result, facts);
        }
        let results = op.results.clone();
        self.scope_mut().ops.push(op);
        results
    }

    /// Writes an op if it is defined on every lane. Its results may be poison.
    pub fn emit_all(&mut self, mut op: Op, results: &[Type]) -> Option<Vec<ValueId>> {
        if self.lacking.rules_out(&op) {
            return None;
        }
        let facts = self.evaluate(&mut op, results)?;
        if self.in_kernel() && !self.kernel_admits(&op, &facts) {
            return None;
        }
        Some(self.assume(op, results, facts))
    }

    pub fn emit(&mut self, op: Op, result: Type) -> Option<ValueId> {
        self.emit_all(op, &[result])?.pop()
    }

    /// Whether a pure op is sure to be defined, with results that are neither poison nor left open.
    pub fn is_safe(&mut self, op: &mut Op, results: &[Type], domain: Domain) -> bool {
        domain == Domain::Total
            || (op.operands.iter().all(|&operand| self.is_known(operand))
                && self.evaluate(op, results).is_some_and(|facts| facts.iter().flatten().all(is_definite)))
    }

    /// Opens a block inside the innermost one. With no lanes it does not run, and is dead.
    pub fn open(&mut self, lanes: Vec<usize>, runs_once: bool) {
        let outer = self.scope();
        let dead = lanes.is_empty();
        self.scopes.push(Scope {
            lanes: if dead { self.lanes().collect() } else { lanes },
            exact: outer.exact && runs_once && !dead,
            dead: outer.dead || dead,
            pure: outer.pure,
            flat: outer.flat,
            reshaping: outer.reshaping,
            divergent: outer.divergent,
            ..Scope::default()
        });
    }

    /// Closes the innermost block, and gives its ops.
    pub fn close(&mut self) -> Vec<Op> {
        let scope = self.scopes.pop().unwrap_or_default();
        for value in &scope.pool {
            self.unused.remove(value);
        }
        scope.ops
    }

    /// Writes an op whose regions hold statements. `build` makes it, with the types of its results and what is known
    /// of them without running it. In an exact scope it is then run for real, and its results become fully known.
    pub fn compound(&mut self, build: impl FnOnce(&mut Self) -> (Op, Vec<Type>, Vec<Facts>)) -> Vec<ValueId> {
        let before = self.scope().exact.then(|| self.sandbox.clone());
        let (mut op, types, mut facts) = build(self);
        if let Some(before) = before {
            self.sandbox = before;
            // No result depends on an approximate op within. This fails only if a recipe is wrong, and the campaign
            // then counts an undefined source.
            facts = self.roughly(|b| b.evaluate(&mut op, &types)).unwrap_or(facts);
        }
        self.assume(op, &types, facts)
    }
}

/// Whether no element of the value is poison or unspecified.
pub(crate) fn is_definite(value: &Value) -> bool {
    match value {
        Value::Scalar(scalar) => matches!(scalar, Scalar::Bits(_)),
        Value::Array(array) => array.elements.iter().all(|element| matches!(element, Scalar::Bits(_))),
        _ => true,
    }
}

/// The value with its shape and layout, but none of its elements.
pub(crate) fn blurred(value: &Value) -> Value {
    match value {
        Value::Scalar(_) => Scalar::Unspecified.into(),
        Value::Array(array) => {
            Array { shape: array.shape.clone(), elements: Elements::splat(Scalar::Unspecified, array.elements.len()) }
                .into()
        }
        other => other.clone(),
    }
}

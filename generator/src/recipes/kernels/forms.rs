//! The three ways to write a kernel, and the ops that tell a thread where it is.

use crate::builder::{Builder, Facts};
use crate::config::MAX_KERNEL_SCALARS;
use crate::pool::Mixed;
use crate::recipes::slices::with_slice;
use plumb_ir::{Attr, Block, DYNAMIC, Layout, Op, Region, Strided, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::Scalar;

const DIMS: [&str; 3] = ["x", "y", "z"];

/// The two levels of a grid. Its sizes and ids are indexed by level, and then by dimension.
const BLOCKS: usize = 0;
const THREADS: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// A `gpu.func`, and a `gpu.launch_func` of it.
    Function,
    Launch,
    /// Two nested `scf.parallel`, for the passes to map to blocks and threads.
    Loops,
}

impl Builder<'_> {
    fn grid_sizes(&self) -> [[i64; 3]; 2] {
        self.kernel.as_ref().map_or([[1; 3]; 2], |kernel| kernel.sizes)
    }

    /// The facts of something that `read` computes from the ids of a block and of a thread.
    pub(super) fn by_thread(&self, read: impl Fn([[i64; 3]; 2]) -> i64) -> Facts {
        let sizes = self.grid_sizes();
        let ids = |lane: usize| {
            // The lanes of the kernel's body count through the threads of each block, with x varying fastest.
            let mut rest = self.scopes[2..].iter().rev().fold(lane, |lane, scope| scope.lanes[lane]) as i64;
            let mut ids = [[0; 3]; 2];
            for level in [THREADS, BLOCKS] {
                for (id, size) in ids[level].iter_mut().zip(sizes[level]) {
                    *id = rest % size;
                    rest /= size;
                }
            }
            ids
        };
        self.lanes().map(|lane| Scalar::index(read(ids(lane))).into()).collect()
    }

    /// Writes an op such as `gpu.thread_id`, now and then with an `upper_bound` that is at least `bound`.
    pub(super) fn position_op(&mut self, mut op: Op, bound: i64, facts: Facts) -> Option<ValueId> {
        if self.one_in(3) {
            op = op.with("upper_bound", Attr::int((bound + self.one_of(&[0, 0, 1, 60])).into(), Type::Index));
        }
        if self.lacking.rules_out(&op) {
            return None;
        }
        Some(self.assume(op, &[Type::Index], vec![facts])[0])
    }

    /// `level` is [`BLOCKS`] or [`THREADS`].
    fn id(&mut self, level: usize, dim: usize) -> Option<ValueId> {
        let op = along(["gpu.block_id", "gpu.thread_id"][level], dim);
        self.position_op(op, self.grid_sizes()[level][dim], self.by_thread(|ids| ids[level][dim]))
    }

    /// Notes a thread's position along a dimension in which threads differ.
    fn note_id(&mut self, level: usize, dim: usize, id: ValueId) {
        self.share(id);
        if let Some(kernel) = &mut self.kernel {
            kernel.ids.push((id, kernel.sizes[level][dim]));
            kernel.block_dims += usize::from(level == BLOCKS);
        }
    }

    /// Writes the statements of the kernel that is open, closes it, and gives its ops.
    fn finish_body(&mut self) -> Vec<Op> {
        self.limit = self.limit.max(self.committed() + 12);
        self.statements();
        self.end_scope(&[]);
        let observes_nothing = self.kernel.as_ref().is_some_and(|kernel| kernel.slots == 0);
        if observes_nothing && let Some(id) = self.own_indices().pop() {
            self.observe(id);
        }
        let ops = self.close();
        self.define_report();
        ops
    }

    /// On the host, defines the buffer to which each thread writes the values that it observes, one to a slot.
    fn define_report(&mut self) {
        let Some((report, slots)) = self.kernel.as_ref().map(|kernel| (kernel.report, kernel.slots)) else { return };
        let mut shape = self.grid_shape();
        shape.insert(0, slots);
        let Some(base) = self.result_buffer(shape.iter().product(), &Type::I32) else { return };
        let strides = Strided::row_major(&shape).strides;
        let mut sizes: Vec<Mixed> = shape.iter().copied().map(Mixed::Static).collect();
        if self.one_in(4) {
            sizes[0] = Mixed::Dynamic(self.index(slots));
            shape[0] = DYNAMIC;
        }
        let slice = [vec![Mixed::Static(0)], sizes, strides.into_iter().map(Mixed::Static).collect()];
        let view = with_slice(Op::new("memref.reinterpret_cast"), &[base], &slice);
        self.module.set_type(report, Type::memref(shape, Type::I32, Layout::Identity));
        self.scope_mut().ops.push(Op { results: vec![report], ..view });
    }

    fn size_operands(&mut self) -> Vec<ValueId> {
        self.grid_sizes().concat().into_iter().map(|size| self.index(size)).collect()
    }

    fn workgroup_memory(&self) -> Vec<ValueId> {
        self.kernel.iter().flat_map(|kernel| kernel.workgroup_memory.clone()).collect()
    }
}

fn along(name: &str, dim: usize) -> Op {
    Op::new(name).with("dimension", Attr::opaque(&format!("#gpu<dim {}>", DIMS[dim])))
}

/// Sets attributes that are inherent in some versions of MLIR and not in others. Every version takes them as
/// discardable.
fn with_attributes(mut op: Op, attrs: Vec<(&str, Attr)>) -> Op {
    for (name, attr) in attrs {
        op.attributes.set(name, attr);
    }
    op
}

impl Form {
    pub fn write(self, b: &mut Builder) {
        let sizes = b.grid_sizes();
        b.open(vec![0; sizes.concat().iter().product::<i64>() as usize], false);
        let axes = [BLOCKS, THREADS].into_iter().flat_map(|level| (0..3).map(move |dim| (level, dim)));
        let spanned: Vec<(usize, usize)> = axes.clone().filter(|&(level, dim)| sizes[level][dim] > 1).collect();
        let op = match self {
            Self::Function => {
                for (level, dim) in spanned {
                    if let Some(id) = b.id(level, dim) {
                        b.note_id(level, dim, id);
                    }
                }
                function(b)
            }
            Self::Launch => {
                // The body of a `gpu.launch` takes the six ids, and then the six sizes.
                let mut arguments = Vec::new();
                for (level, dim) in axes.clone() {
                    arguments.push(b.new_value(Type::Index, b.by_thread(|ids| ids[level][dim])));
                }
                for (level, dim) in axes {
                    arguments.push(b.new_value(Type::Index, b.by_thread(|_| sizes[level][dim])));
                }
                for (level, dim) in spanned {
                    b.note_id(level, dim, arguments[3 * level + dim]);
                }
                launch(b, arguments)
            }
            Self::Loops => loops(b, &spanned),
        };
        b.launch_and_fetch(op);
    }
}

fn launch(b: &mut Builder, arguments: Vec<ValueId>) -> Op {
    let ops = b.finish_body();
    let shared = b.workgroup_memory();
    let sizes = b.size_operands();
    let body =
        Block { arguments: [arguments, shared.clone()].concat(), ..b.terminated(ops, Op::new("gpu.terminator"), &[]) };
    // The operands are the async dependencies, the six sizes, and optional ones whose number depends on the version.
    let optional = vec![&[][..]; 4 + usize::from(b.lacking.has("gpu.launch", "eleven segments"))];
    let segments: Vec<&[ValueId]> = [&[][..]].into_iter().chain(sizes.chunks(1)).chain(optional).collect();
    let op = Op::new("gpu.launch").with_segments(&segments).with_regions(vec![body.into()]);
    with_attributes(op, vec![("workgroup_attributions", Attr::i64(shared.len() as i64))])
}

/// A few of the host's scalars are arguments. The kernel has the others as constants of its own.
fn with_own_constants(b: &mut Builder, mut body: Block) -> Region {
    let free = Op::new("gpu.func").with_regions(vec![body.clone().into()]).free_values();
    let is_captured_constant = |op: &&Op| op.name.ends_with(".constant") && free.contains(&op.results[0]);
    let constants: Vec<Op> = b.scope().ops.iter().filter(is_captured_constant).cloned().collect();
    let mut scalar_arguments = 0;
    let mut copies = Vec::new();
    for constant in constants {
        let original = constant.results[0];
        let ty = b.ty(original);
        // Vulkan has no booleans in buffers.
        if scalar_arguments < MAX_KERNEL_SCALARS && (ty != Type::I1 || b.target() != Target::Spirv) {
            scalar_arguments += 1;
            continue;
        }
        let copy = b.detached(constant, &[ty]);
        let mut use_copy = |op: &mut Op| {
            for operand in &mut op.operands {
                if *operand == original {
                    *operand = copy.results[0];
                }
            }
        };
        for op in &mut body.ops {
            op.walk_mut(&mut use_copy);
        }
        copies.push(copy);
    }
    body.ops.splice(0..0, copies);
    body.into()
}

/// Finishes the kernel as a `gpu.func`. Gives that, and the host's values that it takes as arguments.
fn gpu_func(b: &mut Builder) -> (Op, Vec<ValueId>) {
    let ops = b.finish_body();
    let shared = b.workgroup_memory();
    let [blocks, threads] = b.grid_sizes();
    let body = Block { arguments: shared.clone(), ..b.terminated(ops, Op::new("gpu.return"), &[]) };
    let body = with_own_constants(b, body);
    let (mut body, captured) = b.closed(body, "");
    // Workgroup attributions come after the function's own arguments.
    body.blocks[0].arguments.rotate_left(shared.len());
    let signature = Type::function(captured.iter().map(|&value| b.ty(value)).collect(), Vec::new());
    let mut attrs = vec![
        ("sym_name", Attr::string("kernel")),
        ("function_type", Attr::Type(signature)),
        (if b.lacking.has("gpu.func", "gpu.kernel") { "kernel" } else { "gpu.kernel" }, Attr::Unit),
        ("workgroup_attributions", Attr::i64(shared.len() as i64)),
    ];
    for (name, sizes) in [("known_block_size", threads), ("known_grid_size", blocks)] {
        if b.one_in(2) {
            attrs.push((name, Attr::Ints(32, sizes.into())));
        }
    }
    if b.target() == Target::Spirv {
        let abi = Attr::opaque(&format!("#spirv.entry_point_abi<workgroup_size = {threads:?}>"));
        attrs.push(("spirv.entry_point_abi", abi));
    }
    (with_attributes(Op::new("gpu.func").with_regions(vec![body]), attrs), captured)
}

/// Adds a `gpu.module` with the kernel to the program, and gives the `gpu.launch_func` of it.
fn function(b: &mut Builder) -> Op {
    let (kernel, captured) = gpu_func(b);
    let mut attrs = vec![("sym_name", Attr::string("kernels"))];
    if let Some(target) = b.kernel.as_ref().and_then(|kernel| kernel.platform.attribute()) {
        attrs.push(("targets", Attr::Array([Attr::opaque(&target)].into())));
    }
    let mut ops = vec![kernel];
    if b.lacking.has("gpu.module", "no terminator") {
        ops.push(Op::new("gpu.module_end"));
    }
    let module = Op::new("gpu.module").with_regions(vec![Block { arguments: Vec::new(), ops }.into()]);
    b.module.body_mut().push(with_attributes(module, attrs));
    b.module.annotate("gpu.container_module", Attr::Unit);
    let sizes = b.size_operands();
    let segments: Vec<&[ValueId]> =
        [&[][..]].into_iter().chain(sizes.chunks(1)).chain([&[][..], &[], &[], &[], &captured, &[]]).collect();
    Op::new("gpu.launch_func").with_segments(&segments).with("kernel", Attr::opaque("@kernels::@kernel"))
}

/// One dimension of an `scf.parallel`.
struct Axis {
    induction: ValueId,
    lower: i64,
    upper: i64,
    step: i64,
}

/// The kernel as an `scf.parallel` over blocks around one over threads.
fn loops(b: &mut Builder, spanned: &[(usize, usize)]) -> Op {
    let mut levels: [Vec<Axis>; 2] = Default::default();
    for &(level, dim) in spanned {
        let lower = b.one_of(&[0, 0, 1, -3]);
        let step = b.one_of(&[1, 1, 2, 3]);
        // The range need not be a multiple of the step.
        let upper = lower + b.grid_sizes()[level][dim] * step - b.between(0..=step - 1);
        let induction = b.new_value(Type::Index, b.by_thread(|ids| lower + step * ids[level][dim]));
        b.share(induction);
        levels[level].push(Axis { induction, lower, upper, step });
        // The id is `(induction - lower) / step`.
        let mut id = induction;
        for (name, operand, neutral) in [("arith.subi", lower, 0), ("arith.divsi", step, 1)] {
            if operand != neutral {
                let operand = b.constant(&Type::Index, operand as u128);
                id = b.emit(Op::new(name).with_operands(&[id, operand]), Type::Index).unwrap_or(id);
            }
        }
        b.note_id(level, dim, id);
    }
    let mut ops = b.finish_body();
    for axes in levels.into_iter().rev().filter(|axes| !axes.is_empty()) {
        let lower: Vec<ValueId> = axes.iter().map(|axis| b.index(axis.lower)).collect();
        let upper: Vec<ValueId> = axes.iter().map(|axis| b.index(axis.upper)).collect();
        let steps: Vec<ValueId> = axes.iter().map(|axis| b.index(axis.step)).collect();
        let arguments = axes.iter().map(|axis| axis.induction).collect();
        let body = Block { arguments, ..b.terminated(ops, Op::new("scf.reduce"), &[]) };
        let parallel = Op::new("scf.parallel").with_segments(&[&lower, &upper, &steps, &[]]);
        ops = vec![parallel.with_regions(vec![body.into()])];
    }
    ops.remove(0)
}

/// An id or a size. A parallel loop has none before it is mapped.
pub(super) fn query(b: &mut Builder) -> Option<()> {
    if b.kernel.as_ref()?.is_loop {
        return None;
    }
    let level = b.below(2);
    let dim = b.below(3);
    let sizes = b.grid_sizes();
    let value = match b.below(4) {
        0 | 1 => b.id(level, dim),
        2 => b.position_op(
            along(["gpu.grid_dim", "gpu.block_dim"][level], dim),
            sizes[level][dim],
            b.by_thread(|_| sizes[level][dim]),
        ),
        _ => {
            let facts = b.by_thread(|ids| ids[BLOCKS][dim] * sizes[THREADS][dim] + ids[THREADS][dim]);
            b.position_op(along("gpu.global_id", dim), sizes[BLOCKS][dim] * sizes[THREADS][dim], facts)
        }
    };
    b.offer(value?);
    Some(())
}

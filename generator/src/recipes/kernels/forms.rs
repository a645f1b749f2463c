//! The three ways to write a kernel, and the ops that tell a thread where it is.

use crate::builder::{Builder, Facts};
use crate::config::MAX_KERNEL_SCALARS;
use crate::pool::Mixed;
use crate::recipes::slices::with_slice;
use plumb_ir::{Attr, Block, DYNAMIC, Layout, Op, Region, Strided, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::Scalar;

const DIMS: [&str; 3] = ["x", "y", "z"];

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
            let mut rest = self.scopes[2..].iter().rev().fold(lane, |lane, scope| scope.lanes[lane]) as i64;
            let mut next = |size: i64| (rest % size, rest /= size).0;
            let thread = sizes[1].map(&mut next);
            [sizes[0].map(&mut next), thread]
        };
        self.lanes().map(|lane| Scalar::index(read(ids(lane))).into()).collect()
    }

    /// Writes an op such as `gpu.thread_id`, now and then with an `upper_bound` that is at least `bound`.
    pub(super) fn position_op(&mut self, mut op: Op, bound: i64, facts: Facts) -> Option<ValueId> {
        if self.one_in(3) {
            op = op.with("upper_bound", Attr::int((bound + self.one_of(&[0, 0, 1, 60])).into(), Type::Index));
        }
        (!self.lacking.rules_out(&op)).then(|| self.assume(op, &[Type::Index], vec![facts])[0])
    }

    /// `level` is 0 for blocks and 1 for threads.
    fn id(&mut self, level: usize, dim: usize) -> Option<ValueId> {
        let op = along(["gpu.block_id", "gpu.thread_id"][level], dim);
        self.position_op(op, self.grid_sizes()[level][dim], self.by_thread(|ids| ids[level][dim]))
    }

    /// Notes a thread's position along a dimension in which threads differ.
    fn note_id(&mut self, level: usize, dim: usize, id: ValueId) {
        self.share(id);
        for kernel in self.kernel.iter_mut() {
            kernel.ids.push((id, kernel.sizes[level][dim]));
            kernel.block_dims += usize::from(level == 0);
        }
    }

    /// Writes the statements of the kernel that is open, closes it, and makes the buffer of its reports.
    fn finish_body(&mut self) -> Vec<Op> {
        self.limit = self.limit.max(self.committed() + 12);
        self.statements();
        self.end_scope(&[]);
        if self.kernel.as_ref().is_some_and(|kernel| kernel.slots == 0) {
            self.own_indices().pop().and_then(|id| self.observe(id));
        }
        let (ops, mut shape) = (self.close(), self.grid_shape());
        let Some((report, slots)) = self.kernel.as_ref().map(|kernel| (kernel.report, kernel.slots)) else {
            return ops;
        };
        shape.insert(0, slots);
        let Some(base) = self.result_buffer(shape.iter().product(), &Type::I32) else { return ops };
        let (strides, mut sizes) =
            (Strided::row_major(&shape).strides, shape.iter().map(|&size| Mixed::Static(size)).collect::<Vec<_>>());
        if self.one_in(4) {
            (sizes[0], shape[0]) = (Mixed::Dynamic(self.index(slots)), DYNAMIC);
        }
        let slice = [vec![Mixed::Static(0)], sizes, strides.into_iter().map(Mixed::Static).collect()];
        let view = with_slice(Op::new("memref.reinterpret_cast"), &[base], &slice);
        self.module.set_type(report, Type::memref(shape, Type::I32, Layout::Identity));
        self.scope_mut().ops.push(Op { results: vec![report], ..view });
        ops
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

/// The attributes that are inherent in some versions and not in others. Among the discardable ones, they suit all.
fn with_attributes(mut op: Op, attrs: Vec<(&str, Attr)>) -> Op {
    attrs.into_iter().for_each(|(name, attr)| op.attributes.set(name, attr));
    op
}

impl Form {
    pub fn write(self, b: &mut Builder) {
        let sizes = b.grid_sizes();
        b.open(vec![0; sizes.concat().iter().product::<i64>() as usize], false);
        let places = (0..6).map(|place| (place / 3, place % 3));
        let spanned: Vec<(usize, usize)> = places.clone().filter(|&(level, dim)| sizes[level][dim] > 1).collect();
        let op = match self {
            Self::Function => {
                spanned
                    .into_iter()
                    .for_each(|(level, dim)| b.id(level, dim).into_iter().for_each(|id| b.note_id(level, dim, id)));
                function(b)
            }
            Self::Launch => {
                let mut argument = |read: &dyn Fn([[i64; 3]; 2]) -> i64| b.new_value(Type::Index, b.by_thread(read));
                let mut arguments: Vec<ValueId> =
                    places.clone().map(|(level, dim)| argument(&|ids| ids[level][dim])).collect();
                arguments.extend(places.map(|(level, dim)| argument(&|_| sizes[level][dim])));
                spanned.into_iter().for_each(|(level, dim)| b.note_id(level, dim, arguments[3 * level + dim]));
                launch(b, arguments)
            }
            Self::Loops => loops(b, &spanned),
        };
        b.launch_and_fetch(op);
    }
}

fn launch(b: &mut Builder, arguments: Vec<ValueId>) -> Op {
    let ops = b.finish_body();
    let (shared, sizes) = (b.workgroup_memory(), b.size_operands());
    let body =
        Block { arguments: [arguments, shared.clone()].concat(), ..b.terminated(ops, Op::new("gpu.terminator"), &[]) };
    let optional = vec![&[][..]; 4 + usize::from(b.lacking.has("gpu.launch", "eleven segments"))];
    let segments: Vec<&[ValueId]> = [&[][..]].into_iter().chain(sizes.chunks(1)).chain(optional).collect();
    let op = Op::new("gpu.launch").with_segments(&segments).with_regions(vec![body.into()]);
    with_attributes(op, vec![("workgroup_attributions", Attr::i64(shared.len() as i64))])
}

/// A few of the host's scalars are arguments. The kernel has the others as constants of its own.
fn with_own_constants(b: &mut Builder, mut body: Block) -> Region {
    let free = Op::new("gpu.func").with_regions(vec![body.clone().into()]).free_values();
    let (mut scalars, mut own) = (0, Vec::new());
    for constant in
        b.scope().ops.clone().into_iter().filter(|op| op.name.ends_with(".constant") && free.contains(&op.results[0]))
    {
        // Vulkan has no booleans in buffers.
        if scalars < MAX_KERNEL_SCALARS && (b.ty(constant.results[0]) != Type::I1 || b.target() != Target::Spirv) {
            scalars += 1;
            continue;
        }
        let copy = b.detached(constant.clone(), &[b.ty(constant.results[0])]);
        let rename = &mut |op: &mut Op| {
            op.operands
                .iter_mut()
                .filter(|operand| **operand == constant.results[0])
                .for_each(|operand| *operand = copy.results[0])
        };
        body.ops.iter_mut().for_each(|op| op.walk_mut(rename));
        own.push(copy);
    }
    body.ops.splice(0..0, own);
    body.into()
}

fn function(b: &mut Builder) -> Op {
    let ops = b.finish_body();
    let (shared, [blocks, threads]) = (b.workgroup_memory(), b.grid_sizes());
    let body = Block { arguments: shared.clone(), ..b.terminated(ops, Op::new("gpu.return"), &[]) };
    let body = with_own_constants(b, body);
    let (mut body, captured) = b.closed(body, "");
    body.blocks[0].arguments.rotate_left(shared.len());
    let signature = Type::function(captured.iter().map(|&value| b.ty(value)).collect(), Vec::new());
    let mut attrs = vec![
        ("sym_name", Attr::string("kernel")),
        ("function_type", Attr::Type(signature)),
        (if b.lacking.has("gpu.func", "gpu.kernel") { "kernel" } else { "gpu.kernel" }, Attr::Unit),
        ("workgroup_attributions", Attr::i64(shared.len() as i64)),
    ];
    for (name, sizes) in [("known_block_size", threads), ("known_grid_size", blocks)] {
        attrs.extend(b.one_in(2).then(|| (name, Attr::Ints(32, sizes.into()))));
    }
    let abi = Attr::opaque(&format!("#spirv.entry_point_abi<workgroup_size = {threads:?}>"));
    attrs.extend((b.target() == Target::Spirv).then_some(("spirv.entry_point_abi", abi)));
    let kernel = with_attributes(Op::new("gpu.func").with_regions(vec![body]), attrs);
    let mut attrs = vec![("sym_name", Attr::string("kernels"))];
    let target = b.kernel.as_ref().and_then(|kernel| kernel.platform.attribute());
    attrs.extend(target.map(|target| ("targets", Attr::Array([Attr::opaque(&target)].into()))));
    let ops = [kernel]
        .into_iter()
        .chain(b.lacking.has("gpu.module", "no terminator").then(|| Op::new("gpu.module_end")))
        .collect();
    let module = Op::new("gpu.module").with_regions(vec![Block { arguments: Vec::new(), ops }.into()]);
    b.module.body_mut().push(with_attributes(module, attrs));
    b.module.annotate("gpu.container_module", Attr::Unit);
    let sizes = b.size_operands();
    let segments: Vec<&[ValueId]> =
        [&[][..]].into_iter().chain(sizes.chunks(1)).chain([&[][..], &[], &[], &[], &captured, &[]]).collect();
    Op::new("gpu.launch_func").with_segments(&segments).with("kernel", Attr::opaque("@kernels::@kernel"))
}

/// The last step of a loop may fall short of its bound.
fn loops(b: &mut Builder, spanned: &[(usize, usize)]) -> Op {
    let mut axes: [Vec<(ValueId, [i64; 3])>; 2] = Default::default();
    for &(level, dim) in spanned {
        let (lower, step) = (b.one_of(&[0, 0, 1, -3]), b.one_of(&[1, 1, 2, 3]));
        let upper = lower + b.grid_sizes()[level][dim] * step - b.between(0..=step - 1);
        let mut id = b.new_value(Type::Index, b.by_thread(|ids| lower + step * ids[level][dim]));
        axes[level].push((b.share(id), [lower, upper, step]));
        for (name, operand) in [("arith.subi", lower), ("arith.divsi", step)]
            .into_iter()
            .zip([0, 1])
            .filter(|pair| pair.0.1 != pair.1)
            .map(|pair| pair.0)
        {
            let operand = b.constant(&Type::Index, operand as u128);
            id = b.emit(Op::new(name).with_operands(&[id, operand]), Type::Index).unwrap_or(id);
        }
        b.note_id(level, dim, id);
    }
    let mut ops = b.finish_body();
    for axes in axes.into_iter().rev().filter(|axes| !axes.is_empty()) {
        let bounds = [0, 1, 2].map(|part| axes.iter().map(|axis| b.index(axis.1[part])).collect::<Vec<_>>());
        let body = Block {
            arguments: axes.iter().map(|axis| axis.0).collect(),
            ..b.terminated(ops, Op::new("scf.reduce"), &[])
        };
        ops = vec![
            Op::new("scf.parallel")
                .with_segments(&[&bounds[0], &bounds[1], &bounds[2], &[]])
                .with_regions(vec![body.into()]),
        ];
    }
    ops.remove(0)
}

/// An id or a size. A parallel loop has none before it is mapped.
pub(super) fn query(b: &mut Builder) -> Option<()> {
    b.kernel.as_ref().filter(|kernel| !kernel.is_loop)?;
    let (level, dim, sizes) = (b.below(2), b.below(3), b.grid_sizes());
    let value = match b.below(4) {
        0 | 1 => b.id(level, dim),
        2 => b.position_op(
            along(["gpu.grid_dim", "gpu.block_dim"][level], dim),
            sizes[level][dim],
            b.by_thread(|_| sizes[level][dim]),
        ),
        _ => {
            let facts = b.by_thread(|ids| ids[0][dim] * sizes[1][dim] + ids[1][dim]);
            b.position_op(along("gpu.global_id", dim), sizes[0][dim] * sizes[1][dim], facts)
        }
    };
    b.offer(value?);
    Some(())
}

//! The host's side of a kernel: buffers on the device, copies to and from them, and the tokens that order those.
//!
//! It is written as ops that block the host. Now and then those are made asynchronous afterwards.

use crate::builder::Builder;
use crate::kernel::Staged;
use crate::pool::Mixed;
use crate::recipes::slices::with_slice;
use crate::recipes::views::{strided_type, unranked};
use plumb_ir::{Attr, Block, Layout, Op, Type, ValueId};

fn gpu(name: &str, operands: &[ValueId]) -> Op {
    Op::new(format!("gpu.{name}")).with_operands(operands)
}

fn token() -> Type {
    Type::Opaque("!gpu.async.token".into())
}

impl Builder<'_> {
    /// The buffer that the kernel writes for a global of one dimension: that global, or a copy of it on the device.
    pub(super) fn staged(&mut self, on_host: ValueId, length: i64) -> Option<ValueId> {
        let element = self.ty(on_host).element().clone();
        if !self.kernel.as_ref()?.manages_memory {
            return Some(on_host);
        }
        if self.one_in(5) {
            let unranked = self.cast(on_host, &Type::MemRef(unranked(&element)))?;
            self.emit_all(gpu("host_register", &[unranked]), &[])?;
            self.kernel.as_mut()?.registered.push(unranked);
            return Some(on_host);
        }
        let size = [self.mixed(length)];
        let mut allocation = Op::new("gpu.alloc").with_segments(&[&[], &Mixed::operands(&size), &[]]);
        if self.one_in(6) {
            allocation = allocation.with("hostShared", Attr::Unit);
        }
        let on_device =
            self.emit(allocation, Type::memref(Mixed::statics(&size), element.clone(), Layout::Identity))?;
        // The runtime sets only elements of these widths.
        if matches!(element.width(), Some(16 | 32)) && self.one_in(3) {
            let value = self.small_scalar(&element);
            self.emit_all(gpu("memset", &[on_device, value]), &[])?;
        } else {
            self.copy(on_device, on_host)?;
        }
        self.kernel.as_mut()?.staged.push(Staged { on_host, on_device });
        Some(on_device)
    }

    /// Copies all of a buffer of one dimension. Now and then both are viewed as rows, or backwards.
    fn copy(&mut self, to: ValueId, from: ValueId) -> Option<()> {
        let length = *self.least_sizes(to).first()?;
        let element = self.ty(to).element().clone();
        let columns = [3, 2].into_iter().find(|columns| length % columns == 0);
        let view = match (self.below(3), columns) {
            (0, Some(columns)) => {
                let sizes = self.all_mixed(&[length / columns, columns]);
                let ty = Type::memref(Mixed::statics(&sizes), element, Layout::Identity);
                Some(([vec![Mixed::Static(0)], sizes.clone(), vec![sizes[1], Mixed::Static(1)]], ty))
            }
            // No pass lowers such a copy.
            (1, _) if !self.avoids_rare_forms() => {
                let slice = [length - 1, length, -1].map(|number| vec![Mixed::Static(number)]);
                Some((slice, strided_type(vec![length], &element, vec![-1], length - 1)))
            }
            _ => None,
        };
        let mut buffers = [to, from];
        if let Some((slice, ty)) = view {
            for buffer in &mut buffers {
                *buffer = self.emit(with_slice(Op::new("memref.reinterpret_cast"), &[*buffer], &slice), ty.clone())?;
            }
        }
        self.emit_all(gpu("memcpy", &buffers), &[]).map(drop)
    }

    /// Writes the launch, perhaps more than once, and brings its results back to the host.
    pub(super) fn launch_and_fetch(&mut self, launch: Op) -> Option<()> {
        let kernel = self.kernel.as_ref()?;
        let staged = kernel.staged.clone();
        let registered = kernel.registered.clone();
        let manages_memory = kernel.manages_memory;
        match self.below(if manages_memory { 5 } else { 1 }) {
            3 if launch.regions.is_empty() => {
                self.effect(launch.clone());
                self.effect(launch);
            }
            4 => {
                let bounds = [0, 2, 1].map(|number| self.index(number));
                let arguments = vec![self.module.new_value(Type::Index)];
                let body = Block { arguments, ..self.terminated(vec![launch], Op::new("scf.yield"), &[]) };
                self.effect(Op::new("scf.for").with_operands(&bounds).with_regions(vec![body.into()]));
            }
            _ => self.effect(launch),
        }
        for Staged { on_host, on_device } in staged {
            self.copy(on_host, on_device)?;
            self.emit_all(gpu("dealloc", &[on_device]), &[])?;
        }
        for buffer in registered {
            self.emit_all(gpu("host_unregister", &[buffer]), &[])?;
        }
        if manages_memory && self.one_in(2) {
            self.make_asynchronous();
        }
        Some(())
    }

    fn new_stream(&mut self, after: &[ValueId]) -> ValueId {
        let wait = self.detached(gpu("wait", after), &[token()]);
        self.scope_mut().ops.push(wait.clone());
        wait.results[0]
    }

    fn wait_for(&mut self, tokens: &mut Vec<ValueId>) {
        if !tokens.is_empty() {
            self.effect(gpu("wait", &std::mem::take(tokens)));
        }
    }

    /// Gives each op of the device a token. A new buffer may begin a stream of its own, and a launch joins them all.
    fn make_asynchronous(&mut self) {
        // The latest token of each stream.
        let mut streams: Vec<ValueId> = Vec::new();
        for mut op in std::mem::take(&mut self.scope_mut().ops) {
            // The runtime allocates shared memory only while the host waits.
            let is_asynchronous = matches!(&*op.name, "gpu.memcpy" | "gpu.memset" | "gpu.dealloc" | "gpu.launch_func")
                || (&*op.name == "gpu.alloc" && op.attr("hostShared").is_none());
            if !is_asynchronous {
                if !op.regions.is_empty() || &*op.name == "gpu.host_unregister" {
                    self.wait_for(&mut streams);
                }
                self.scope_mut().ops.push(op);
                continue;
            }
            if &*op.name == "gpu.launch_func" && (streams.len() != 1 || self.one_in(3)) {
                streams = vec![self.new_stream(&streams)];
            } else if streams.is_empty() || (&*op.name == "gpu.alloc" && self.one_in(2)) {
                streams.push(self.new_stream(&[]));
            }
            let latest = streams.len() - 1;
            op.operands.insert(0, streams[latest]);
            if let Some(sizes) = op.attr("operandSegmentSizes").and_then(Attr::as_ints) {
                op.properties.set("operandSegmentSizes", Attr::Ints(32, [&[1], &sizes[1..]].concat().into()));
            }
            streams[latest] = self.module.new_value(token());
            op.results.push(streams[latest]);
            self.scope_mut().ops.push(op);
        }
        self.wait_for(&mut streams);
    }
}

//! New tensors and buffers for a structured op to take.

use super::structure::{Structure, identity};
use crate::builder::Builder;
use crate::pool::Mixed;
use crate::recipes::payload::Payload;
use plumb_ir::{Attr, Layout, Op, Type, ValueId};

impl Builder<'_> {
    /// A new tensor of these sizes. The compiler mostly cannot see its elements.
    pub(in crate::recipes) fn tensor_like(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let sizes = self.mostly_static(shape);
        if self.one_in(6) {
            return self.tensor_of(&sizes, element);
        }
        let tensor = self.small_tensor(shape, element)?;
        self.cast(tensor, &Type::tensor(Mixed::statics(&sizes), element.clone()))
    }

    pub(in crate::recipes) fn mostly_static(&mut self, shape: &[i64]) -> Vec<Mixed> {
        if self.one_in(4) { self.all_mixed(shape) } else { shape.iter().copied().map(Mixed::Static).collect() }
    }

    pub(in crate::recipes) fn small_tensor(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let ty = Type::tensor(shape.into(), element.clone());
        let constant = Op::new("arith.constant").with("value", self.small_numbers(&ty));
        if self.one_in(4) { self.emit(constant, ty) } else { self.unseen_tensor(constant, ty) }
    }

    /// A new global of small numbers.
    pub(super) fn small_buffer(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let contents = self.small_numbers(&Type::tensor(shape.into(), element.clone()));
        let name = self.symbol("g");
        let ty = Type::memref(shape.into(), element.clone(), Layout::Identity);
        let global = Op::new("memref.global")
            .with("sym_name", Attr::string(&name))
            .with("type", Attr::Type(ty.clone()))
            .with("initial_value", contents)
            .with("sym_visibility", Attr::string("private"));
        let global = self.detached(global, &[]);
        self.module.body_mut().push(global);
        self.emit(Op::new("memref.get_global").with("name", Attr::Symbol(name.into())), ty)
    }

    pub(in crate::recipes) fn empty_tensor(&mut self, sizes: &[Mixed], element: &Type) -> Option<ValueId> {
        let op = Op::new("tensor.empty").with_operands(&Mixed::operands(sizes));
        self.emit(op, Type::tensor(Mixed::statics(sizes), element.clone()))
    }

    /// 0, 1 or another small whole number, which is mostly a constant.
    pub(crate) fn small_scalar(&mut self, ty: &Type) -> ValueId {
        let number = self.one_of(&[0, 0, 1, 0, 3, -2]);
        let bits = if let Type::Float(kind) = ty { kind.encode(f64::from(number)) } else { number as u128 };
        if self.one_in(3) { self.with_bits(ty, bits) } else { self.constant(ty, bits) }
    }

    /// A `linalg.fill` of a new tensor.
    pub(in crate::recipes) fn filled_tensor(&mut self, shape: &[i64], value: ValueId) -> Option<ValueId> {
        let element = self.ty(value);
        let sizes = self.mostly_static(shape);
        let empty = self.empty_tensor(&sizes, &element)?;
        let structure = Structure::new("fill", shape.into(), vec![Vec::new(), identity(shape.len())], &element);
        let arguments = vec![self.module.new_value(element.clone()), self.module.new_value(element)];
        let body = Payload::default().block(self, arguments.clone(), "linalg.yield", &arguments[..1]);
        self.emit(structure.op.with_segments(&[&[value], &[empty]]).with_regions(vec![body.into()]), self.ty(empty))
    }
}

//! Writing the ops of the entry. They are kept plain, since the passes under test see them too.

use super::ENTRY;
use plumb_ir::{Attr, Block, DYNAMIC, Dense, FunctionType, Layout, Module, Op, ShapedType, Strided, Type, ValueId};
use plumb_oracle::{Datum, InputValue, Number, bufferized, signature};
use std::collections::HashMap;
use std::rc::Rc;

/// Up to this many elements are printed one by one, and more in a loop.
const FEW: usize = 8;
/// A loop cannot step around poison. Of a value that holds some, this many other elements are printed.
const MOST_SINGLE: usize = 64;

pub(super) struct Writer<'s> {
    module: Module,
    callee: Op,
    /// The callee's type in the source, and in `module`.
    declared: &'s FunctionType,
    actual: FunctionType,
    /// Whether the module may free a buffer. Its inputs are then on the heap, and not in globals.
    frees: bool,
    ops: Vec<Op>,
    indices: HashMap<i64, ValueId>,
    globals: Vec<Op>,
}

/// An op that calls a function of any dialect. It has no results yet.
pub(super) fn call_of(function: &Op, arguments: &[ValueId]) -> Op {
    let callee = Attr::Symbol(function.symbol_name().unwrap_or_default().into());
    if &*function.name != "llvm.func" {
        return Op::new(format!("{}.call", function.dialect())).with_operands(arguments).with("callee", callee);
    }
    let call = Op::new("llvm.call").with_segments(&[arguments, &[]]).with("op_bundle_sizes", Attr::Ints(32, [].into()));
    // Such as `!llvm.func<i32 (i32, ...)>`.
    match function.attr("function_type").filter(|ty| ty.to_string().ends_with("...)>")) {
        Some(variadic) => call.with("callee", callee).with("var_callee_type", variadic.clone()),
        None => call.with("callee", callee),
    }
}

impl<'s> Writer<'s> {
    pub fn new(module: Module, callee: &str, declared: &'s FunctionType) -> Result<Self, String> {
        let function = module.symbol(callee).filter(|op| op.defines_function());
        let function = function.ok_or_else(|| format!("the compiled IR has no function @{callee}"))?;
        let frees = module.has(|op| op.name.ends_with("dealloc") || op.name.ends_with(".realloc"))
            || module.symbol("free").is_some();
        let actual = signature(&module, function);
        let callee = function.clone();
        Ok(Self {
            module,
            callee,
            declared,
            actual,
            frees,
            ops: Vec::new(),
            indices: HashMap::new(),
            globals: Vec::new(),
        })
    }

    /// How many ops have been written.
    pub fn op_count(&self) -> usize {
        let mut count = self.globals.len();
        for op in &self.ops {
            op.walk(&mut |_| count += 1);
        }
        count
    }

    pub fn finish(mut self) -> Module {
        self.ops.push(Op::new("func.return"));
        let entry = Op::new("func.func")
            .with("sym_name", Attr::string(ENTRY))
            .with("function_type", Attr::Type(Type::function(Vec::new(), Vec::new())))
            .with_regions(vec![Block { arguments: Vec::new(), ops: self.ops }.into()]);
        self.module.body_mut().extend(self.globals.into_iter().chain([entry]));
        self.module
    }

    fn emit(&mut self, op: Op, operands: &[ValueId], ty: Type) -> ValueId {
        let result = self.module.new_value(ty);
        self.ops.push(Op { results: vec![result], ..op.with_operands(operands) });
        result
    }

    fn constant(&mut self, attr: Attr, ty: Type) -> ValueId {
        self.emit(Op::new("arith.constant").with("value", attr), &[], ty)
    }

    fn index(&mut self, number: i64) -> ValueId {
        if let Some(&known) = self.indices.get(&number) {
            return known;
        }
        let value = self.constant(Attr::int(number.into(), Type::Index), Type::Index);
        self.indices.insert(number, value);
        value
    }

    fn cast(&mut self, value: ValueId, to: &Type) -> ValueId {
        let name = match (self.module.type_of(value), to) {
            (from, _) if from == to => return value,
            (Type::Tensor(_), Type::Tensor(_)) => "tensor.cast",
            (Type::MemRef(_), Type::MemRef(_)) => "memref.cast",
            _ => "builtin.unrealized_conversion_cast",
        };
        self.emit(Op::new(name), &[value], to.clone())
    }

    fn field(&mut self, aggregate: ValueId, position: &[i64], ty: Type) -> ValueId {
        self.emit(Op::new("llvm.extractvalue").with("position", Attr::i64s(position)), &[aggregate], ty)
    }

    /// Calls the function, and gives what there is to see afterwards: its results, and the buffer of each memref.
    pub fn call(&mut self, inputs: &[InputValue]) -> Result<Vec<ValueId>, String> {
        let is_lowered = &*self.callee.name == "llvm.func";
        let mut values = Vec::new();
        let mut buffers = Vec::new();
        let mut arguments = Vec::new();
        for (input, declared) in inputs.iter().zip(&self.declared.inputs) {
            let actual = self.actual.inputs.get(arguments.len()).unwrap_or(declared).clone();
            let ty = if is_lowered { bufferized(declared) } else { actual.clone() };
            if ty.element() != declared.element() || ty.shape().map(<[_]>::len) != declared.shape().map(<[_]>::len) {
                return Err(format!("the compiled function takes {actual} where the source takes {declared}"));
            }
            let (value, buffer) = match input.same_as {
                Some(twin) => (values[twin], None),
                None => self.input(input, &ty),
            };
            values.push(value);
            if matches!(declared, Type::MemRef(_)) {
                buffers.extend(buffer);
            }
            match (is_lowered, &ty, ty.shape()) {
                (true, Type::MemRef(_), Some(shape)) => arguments.extend(self.descriptor_fields(value, shape.len())),
                _ => arguments.push(self.cast(value, &actual)),
            }
        }
        let passed = arguments.iter().map(|&argument| self.module.type_of(argument));
        // The lowering to LLVM packs several results into one struct.
        let is_packed = is_lowered && self.declared.results.len() > 1;
        let result_count = if is_packed { 1 } else { self.declared.results.len() };
        if !passed.eq(&self.actual.inputs) || self.actual.results.len() != result_count {
            return Err("the compiled function has another calling convention than MLIR's default".into());
        }
        let mut results: Vec<ValueId> =
            self.actual.results.iter().map(|ty| self.module.new_value(ty.clone())).collect();
        self.ops.push(Op { results: results.clone(), ..call_of(&self.callee, &arguments) });
        if is_packed && let Some(Type::Struct(fields)) = self.actual.results.first().cloned() {
            let packed = results[0];
            results =
                (0..).zip(fields.iter()).map(|(position, ty)| self.field(packed, &[position], ty.clone())).collect();
        }
        if is_lowered {
            results = results
                .into_iter()
                .zip(&self.declared.results)
                .map(|(value, ty)| self.cast(value, &bufferized(ty)))
                .collect();
        }
        Ok([results, buffers].concat())
    }

    /// The value, and for a memref the whole buffer that it is a view of.
    fn input(&mut self, input: &InputValue, ty: &Type) -> (ValueId, Option<ValueId>) {
        let stored = input.stored_shape();
        let element = input.element.clone();
        let dense =
            |ty: &Type| Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: input.stored_elements().collect() }));
        let tensor = Type::tensor(stored.clone(), element.clone());
        let shaped = match ty {
            Type::MemRef(shaped) => shaped,
            Type::Tensor(_) => {
                let constant = self.constant(dense(&tensor), tensor);
                return (self.cast(constant, ty), None);
            }
            Type::Vector(_) => return (self.constant(dense(ty), ty.clone()), None),
            _ => return (self.constant(Attr::Number(input.elements[0], element), ty.clone()), None),
        };
        let memref =
            |shape, layout| Type::MemRef(Rc::new(ShapedType { shape: Some(shape), layout, ..(**shaped).clone() }));
        let buffer = self.buffer(memref(stored, Layout::Identity), dense(&tensor), input.alignment);
        let view = match (&input.layout, &input.shape) {
            (Some(layout), Some(shape)) => {
                let view = Op::new("memref.reinterpret_cast")
                    .with_segments(&[&[buffer], &[], &[], &[]])
                    .with("static_offsets", Attr::i64s(&[layout.offset]))
                    .with("static_sizes", Attr::i64s(shape))
                    .with("static_strides", Attr::i64s(&layout.strides));
                self.emit(view, &[], memref(shape.clone(), Layout::Strided(layout.clone())))
            }
            _ => buffer,
        };
        (self.cast(view, ty), Some(buffer))
    }

    /// A buffer with these contents: a new global, or a copy of that on the heap if the function may free it.
    fn buffer(&mut self, ty: Type, contents: Attr, alignment: Option<u64>) -> ValueId {
        let is_free =
            |name: &String| self.module.body().iter().chain(&self.globals).all(|op| op.symbol_name() != Some(name));
        let name = (self.globals.len()..).map(|number| format!("input{number}")).find(is_free).unwrap_or_default();
        let aligned = |op: Op| match alignment {
            Some(alignment) => op.with("alignment", Attr::i64(alignment as i64)),
            None => op,
        };
        let definition = aligned(Op::new("memref.global"))
            .with("sym_name", Attr::string(&name))
            .with("type", Attr::Type(ty.clone()))
            .with("sym_visibility", Attr::string("private"))
            .with("initial_value", contents);
        self.globals.push(definition);
        let global = self.emit(Op::new("memref.get_global").with("name", Attr::Symbol(name.into())), &[], ty.clone());
        if !self.frees {
            return global;
        }
        let copy = self.emit(aligned(Op::new("memref.alloc")).with_segments(&[&[], &[]]), &[], ty);
        self.ops.push(Op::new("memref.copy").with_operands(&[global, copy]));
        copy
    }

    /// The arguments that a memref is lowered to: two pointers and the offset, and then each size and each stride.
    fn descriptor_fields(&mut self, memref: ValueId, rank: usize) -> Vec<ValueId> {
        const SIZES: i64 = 3;
        const STRIDES: i64 = 4;
        let scalars = [Type::PTR, Type::PTR, Type::I64];
        let mut types = scalars.to_vec();
        if rank > 0 {
            let array = Type::Array(rank as u64, Rc::new(Type::I64));
            types.extend([array.clone(), array]);
        }
        let descriptor = self.cast(memref, &Type::Struct(types.into()));
        let mut fields = Vec::new();
        for (position, ty) in (0..).zip(scalars) {
            fields.push(self.field(descriptor, &[position], ty));
        }
        for array in [SIZES, STRIDES] {
            for dim in 0..rank as i64 {
                fields.push(self.field(descriptor, &[array, dim], Type::I64));
            }
        }
        fields
    }

    /// Prints the dynamic sizes of a value, and what is not poison in it. `seen` is what it is in the source.
    pub fn print(&mut self, mut value: ValueId, seen: &Datum) {
        let ty = self.module.type_of(value).clone();
        let has_poison = seen.elements.contains(&Number::Poison);
        let (dialect, read, shaped, shape) = match (&ty, &seen.shape) {
            (Type::Tensor(shaped), Some(shape)) => ("tensor", "tensor.extract", shaped, shape),
            (Type::MemRef(shaped), Some(shape)) => ("memref", "memref.load", shaped, shape),
            _ if has_poison => return,
            _ => return self.print_number(value),
        };
        let claimed = shaped.shape.clone().unwrap_or_else(|| vec![DYNAMIC; shape.len()]);
        if shaped.shape.is_none() {
            let ranked = Type::tensor(claimed.clone(), ty.element().clone());
            value = self.cast(value, &if dialect == "tensor" { ranked } else { bufferized(&ranked) });
        }
        for dim in (0..shape.len()).filter(|&dim| claimed.get(dim) == Some(&DYNAMIC)) {
            let dim = self.index(dim as i64);
            let size = self.emit(Op::new(format!("{dialect}.dim")), &[value, dim], Type::Index);
            self.ops.push(Op::new("vector.print").with_operands(&[size]));
        }
        let mut print_at = |writer: &mut Self, indices: &[ValueId]| {
            let element = writer.emit(Op::new(read).with_operands(&[value]), indices, ty.element().clone());
            writer.print_number(element);
        };
        if seen.elements.len() > FEW && !has_poison {
            return self.loop_nest(shape, &mut print_at);
        }
        let defined = (0..).zip(&seen.elements).filter(|element| *element.1 != Number::Poison);
        for (position, _) in defined.take(MOST_SINGLE) {
            let strides = Strided::row_major(shape).strides;
            let indices: Vec<ValueId> =
                strides.iter().zip(shape).map(|(stride, size)| self.index(position / stride % size)).collect();
            print_at(self, &indices);
        }
    }

    fn loop_nest(&mut self, shape: &[i64], body: &mut impl FnMut(&mut Self, &[ValueId])) {
        let bounds: Vec<[ValueId; 3]> = shape.iter().map(|&size| [0, size, 1].map(|bound| self.index(bound))).collect();
        let indices: Vec<ValueId> = shape.iter().map(|_| self.module.new_value(Type::Index)).collect();
        let start = self.ops.len();
        body(self, &indices);
        for (bounds, &index) in bounds.iter().zip(&indices).rev() {
            let ops = self.ops.drain(start..).chain([Op::new("scf.yield")]).collect();
            self.ops.push(
                Op::new("scf.for")
                    .with_operands(bounds)
                    .with_regions(vec![Block { arguments: vec![index], ops }.into()]),
            );
        }
    }

    /// `vector.print` shows an `index` as unsigned, and cannot lower an integer of more than 64 bits.
    fn print_number(&mut self, value: ValueId) {
        let numbers = match self.module.type_of(value).clone() {
            Type::Index => vec![self.emit(Op::new("arith.index_cast"), &[value], Type::I64)],
            ty @ Type::Int(65.., _) => {
                let by = self.constant(Attr::int(64, ty.clone()), ty.clone());
                let upper = self.emit(Op::new("arith.shrui"), &[value, by], ty);
                [value, upper].map(|half| self.emit(Op::new("arith.trunci"), &[half], Type::I64)).into()
            }
            _ => vec![value],
        };
        self.ops.extend(numbers.into_iter().map(|number| Op::new("vector.print").with_operands(&[number])));
    }
}

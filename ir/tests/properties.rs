//! Properties of the reader and the printer, on modules that are made at random from a fixed seed.

use plumb_ir::{
    AffineExpr, AffineMap, AffineOp, AffineSet, Attr, Block, DYNAMIC, Dense, Dict, FloatKind, Layout, Loc, Module, Op,
    Region, Signedness, Strided, Type, ValueId, read,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use std::rc::Rc;

fn float_kind() -> impl Strategy<Value = FloatKind> {
    select(FloatKind::NATIVE.into_iter().chain(FloatKind::of_eight_bits()).collect::<Vec<_>>())
}

fn number_type() -> impl Strategy<Value = Type> {
    let signedness = select(&[Signedness::Signless, Signedness::Signed, Signedness::Unsigned][..]);
    prop_oneof![
        (1..=128_u32, signedness).prop_map(|(width, signedness)| Type::Int(width, signedness)),
        Just(Type::I1),
        Just(Type::Index),
        float_kind().prop_map(Type::Float),
    ]
}

fn element_type() -> impl Strategy<Value = Type> {
    prop_oneof![4 => number_type(), 1 => float_kind().prop_map(Type::Complex)]
}

fn strided() -> impl Strategy<Value = Strided> {
    let number = || prop_oneof![Just(DYNAMIC), Just(0), any::<i64>()];
    (vec(number(), 0..4), number()).prop_map(|(strides, offset)| Strided { strides, offset })
}

fn ty() -> impl Strategy<Value = Type> {
    let shape = || vec(prop_oneof![Just(DYNAMIC), 0..20_i64], 0..4);
    let layout = prop_oneof![Just(Layout::Identity), strided().prop_map(Layout::Strided)];
    let leaf = prop_oneof![
        element_type(),
        (0..9_u32).prop_map(Type::Pointer),
        (shape(), element_type()).prop_map(|(shape, element)| Type::tensor(shape, element)),
        (shape(), element_type(), layout).prop_map(|(shape, element, layout)| Type::memref(shape, element, layout)),
        (vec(1..20_i64, 0..4), number_type()).prop_map(|(shape, element)| Type::vector(shape, element)),
        select(&["!foo.bar", r#"!foo.pair<i32, "a>b">"#, "vector<[4]xf32>"][..])
            .prop_map(|text| Type::Opaque(text.into())),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(|fields| Type::Struct(fields.into())),
            (0..9_u64, inner.clone()).prop_map(|(length, element)| Type::Array(length, Rc::new(element))),
            (vec(inner.clone(), 0..3), vec(inner, 0..3)).prop_map(|(inputs, results)| Type::function(inputs, results)),
        ]
    })
}

fn affine_map() -> impl Strategy<Value = AffineMap> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(AffineExpr::Constant),
        (0..2_usize).prop_map(AffineExpr::Dim),
        Just(AffineExpr::Symbol(0)),
    ];
    let expr = leaf.prop_recursive(3, 8, 2, |inner| {
        let op = select(&[AffineOp::Add, AffineOp::Mul, AffineOp::Mod, AffineOp::FloorDiv, AffineOp::CeilDiv][..]);
        (inner.clone(), op, inner).prop_map(|(lhs, op, rhs)| lhs.with(op, rhs))
    });
    vec(expr, 0..3).prop_map(|results| AffineMap { dims: 2, symbols: 1, results })
}

fn low_bits(bits: u128, ty: &Type) -> u128 {
    bits & (u128::MAX >> (128 - ty.stored_width().unwrap()))
}

fn dense() -> impl Strategy<Value = Dense> {
    (vec(0..3_i64, 0..3), element_type(), vec(any::<u128>(), 4), any::<bool>()).prop_map(
        |(shape, element, bits, is_splat)| {
            let count = if is_splat { 1 } else { shape.iter().product::<i64>() as usize };
            let elements = bits[..count].iter().map(|&bits| low_bits(bits, &element)).collect();
            Dense { ty: Type::tensor(shape, element), elements }
        },
    )
}

/// Bare, or with characters that need quotes and escapes.
fn name() -> impl Strategy<Value = String> {
    let character = select(&['a', 'Z', '_', '.', '0', ' ', '"', '\\', '\n', '>', '}', '/', 'é'][..]);
    vec(character, 1..6).prop_map(String::from_iter)
}

fn dict(attr: impl Strategy<Value = Attr>) -> impl Strategy<Value = Dict> {
    btree_map(name(), attr, 0..3)
        .prop_map(|entries| entries.into_iter().map(|(name, attr)| (name.into(), attr)).collect())
}

fn attr() -> impl Strategy<Value = Attr> {
    let set = (affine_map(), any::<[bool; 2]>()).prop_map(|(map, is_equality)| {
        Attr::Set(Rc::new(AffineSet { is_equality: is_equality[..map.results.len()].into(), map }))
    });
    let leaf = prop_oneof![
        Just(Attr::Unit),
        (any::<u128>(), number_type()).prop_map(|(bits, ty)| Attr::Number(low_bits(bits, &ty), ty)),
        vec(any::<u8>(), 0..6).prop_map(|bytes| Attr::String(bytes.into())),
        ty().prop_map(Attr::Type),
        name().prop_map(|name| Attr::Symbol(name.into())),
        vec(any::<i64>(), 0..4).prop_map(|values| Attr::i64s(&values)),
        vec(0..2_i64, 0..4).prop_map(|values| Attr::Ints(1, values.into())),
        dense().prop_map(|dense| Attr::Dense(Rc::new(dense))),
        affine_map().prop_map(|map| Attr::Map(Rc::new(map))),
        set,
        strided().prop_map(|strided| Attr::Strided(Rc::new(strided))),
        select(&["#foo.bar<a = [1], \"]\">", "@a::@b", "sparse<2, 9> : tensor<4xi32>"][..]).prop_map(Attr::opaque),
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(|items| Attr::Array(items.into())),
            dict(inner).prop_map(Attr::Dict)
        ]
    })
}

/// An op whose operands and successors are still to be chosen among those that it can see.
#[derive(Clone, Debug)]
struct Sketch {
    operands: Vec<Index>,
    successors: Vec<Index>,
    results: Vec<Type>,
    dicts: [Dict; 2],
    line: u32,
    regions: Vec<Vec<BlockSketch>>,
}

/// The types of its arguments, and its ops.
type BlockSketch = (Vec<Type>, Vec<Sketch>);

fn sketch(regions: impl Strategy<Value = Vec<Vec<BlockSketch>>>) -> impl Strategy<Value = Sketch> {
    let choices = || vec(any::<Index>(), 0..3);
    (choices(), choices(), vec(ty(), 0..3), [dict(attr()).boxed(), dict(attr()).boxed()], 1..999_u32, regions).prop_map(
        |(operands, successors, results, dicts, line, regions)| Sketch {
            operands,
            successors,
            results,
            dicts,
            line,
            regions,
        },
    )
}

fn module() -> impl Strategy<Value = Module> {
    let op = sketch(Just(Vec::new())).prop_recursive(2, 6, 2, |inner| {
        let block = (vec(ty(), 0..2), vec(inner, 0..3));
        sketch(vec(vec(block, 0..3), 1..3))
    });
    vec(op, 0..4).prop_map(|sketches| {
        let mut module = Module::default();
        let mut visible = Vec::new();
        for sketch in sketches {
            let op = build(&mut module, sketch, &mut visible, 0);
            module.body_mut().push(op);
        }
        module
    })
}

/// `block_count` is that of the region that the op stands in, or 0 at the top level.
fn build(module: &mut Module, sketch: Sketch, visible: &mut Vec<ValueId>, block_count: usize) -> Op {
    let mut op = Op::new("test.op");
    if !visible.is_empty() {
        op.operands = sketch.operands.iter().map(|index| *index.get(visible)).collect();
    }
    if block_count > 0 {
        op.successors = sketch.successors.iter().map(|index| index.index(block_count)).collect();
    }
    [op.properties, op.attributes] = sketch.dicts;
    op.loc = Loc { file: Some("a b.mlir".into()), line: sketch.line, column: 3 };
    for blocks in sketch.regions {
        let count = blocks.len();
        let mut inner = visible.clone();
        let mut region = Region::default();
        for (types, sketches) in blocks {
            let arguments: Vec<ValueId> = types.into_iter().map(|ty| module.new_value(ty)).collect();
            inner.extend(&arguments);
            let mut block = Block { arguments, ops: Vec::new() };
            for sketch in sketches {
                // Nothing may branch to an entry block, so a successor is one of the others.
                let mut op = build(module, sketch, &mut inner, count - 1);
                op.successors.iter_mut().for_each(|successor| *successor += 1);
                block.ops.push(op);
            }
            region.blocks.push(block);
        }
        op.regions.push(region);
    }
    op.results = sketch.results.into_iter().map(|ty| module.new_value(ty)).collect();
    visible.extend(&op.results);
    op
}

/// All that there is to each op, with its values numbered in the order of their definitions.
fn structure(module: &Module) -> Vec<String> {
    let values = module.root().definitions();
    let describe = |ids: &[ValueId]| -> Vec<_> {
        ids.iter().map(|id| (values.iter().position(|own| own == id), module.type_of(*id))).collect()
    };
    let mut ops = Vec::new();
    module.walk(&mut |op| {
        let blocks = |region: &Region| -> Vec<_> {
            region.blocks.iter().map(|block| (describe(&block.arguments), block.ops.len())).collect()
        };
        let regions: Vec<_> = op.regions.iter().map(blocks).collect();
        let values = [describe(&op.operands), describe(&op.results)];
        ops.push(format!("{:?}", (&op.name, values, &op.successors, &op.properties, &op.attributes, regions, &op.loc)));
    });
    ops
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_type_is_read_as_it_was_printed(ty in ty()) {
        let module = read(&format!(r#"%0 = "a.b"() : () -> ({ty})"#))?;
        prop_assert_eq!(module.type_of(module.body()[0].results[0]), &ty);
    }

    #[test]
    fn an_attribute_is_read_as_it_was_printed(attr in attr()) {
        let module = read(&format!(r#""a.b"() {{x = {attr}}} : () -> ()"#))?;
        prop_assert_eq!(module.body()[0].attr("x"), Some(&attr));
    }

    #[test]
    fn a_module_is_read_as_it_was_printed(module in module()) {
        prop_assert_eq!(structure(&read(&format!("{module:#}"))?), structure(&module));
    }

    /// With a piece cut out of it, the text is refused at a place within it, or is read as something that prints
    /// stably.
    #[test]
    fn damaged_text_is_refused_or_survives_a_round_trip(module in module(), start: Index, length in 1..9_usize) {
        let mut text = module.to_string();
        let start = start.index(text.len());
        text.replace_range(start..text.len().min(start + length), "");
        match read(&text) {
            Ok(damaged) => {
                let printed = read(&damaged.to_string())?.to_string();
                prop_assert_eq!(read(&printed)?.to_string(), printed);
            }
            Err(error) => prop_assert!((1..=text.lines().count() + 1).contains(&(error.line as usize)), "{error}"),
        }
    }

    #[test]
    fn a_sparse_constant_has_the_elements_of_the_dense_one(values in vec(-2..3_i8, 6)) {
        let entries: Vec<(usize, i8)> = values.iter().copied().enumerate().filter(|entry| entry.1 != 0).collect();
        let (points, nonzero): (Vec<_>, Vec<_>) = entries.iter().map(|&(at, value)| ([at / 3, at % 3], value)).unzip();
        let body = if entries.is_empty() { String::new() } else { format!("{points:?}, {nonzero:?}") };
        let sparse = Module::default().elements(&Attr::opaque(&format!("sparse<{body}> : tensor<2x3xi8>"))).unwrap();
        prop_assert_eq!(&sparse.elements, &values.iter().map(|&value| u128::from(value as u8)).collect::<Vec<_>>());
    }
}

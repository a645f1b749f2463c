use plumb_ir::{Attr, DYNAMIC, Layout, MAX_NESTING, Strided, Type, read};

const ODD_MODULE: &str = r#"#map = affine_map<(d0)[s0] -> (d0 * -3 + s0 floordiv 2 - 1)>
!pair = !foo.pair<i32, "a>b">
"builtin.module"() ({
  "foo.func"() <{name = "f\0A", sets = [affine_set<(d0) : (d0 - 1 >= 0)>, #map], big = 1 : i200}> ({
  ^entry(%a: !pair loc("in.mlir":1:1), %v: vector<[4]xf8E4M3FN>):
    "foo.br"()[^later] : () -> () loc(#there)
  ^earlier:  // a comment with a } in it
    "foo.use"(%two#1) {"odd name" = @a::@b, flag} : (tensor<?x2xcomplex<f32>, #foo.enc<{a = 1}>>) -> ()
  ^later:
    %two:2 = "foo.make"() <"no dictionary"> : () -> (memref<2x?xi8, strided<[-4, ?], offset: 7>, 3>, tensor<?x2xcomplex<f32>, #foo.enc<{a = 1}>>)
    "foo.br"()[^earlier] {d = dense<"0x0100FFFF"> : tensor<2xi16>, r = dense_resource<blob> : tensor<1xi8>} : () -> () loc(fused["x", "in.mlir":9:4])
  }) : () -> ()
}) : () -> ()
#there = loc("in.mlir":7:3)
{-# dialect_resources: { builtin: { blob: "0x0100000001" } } #-}
"#;

#[test]
fn unknown_dialects_survive_a_round_trip() {
    let printed = read(ODD_MODULE).unwrap().to_string();
    assert_eq!(read(&printed).unwrap().to_string(), printed);
    for kept in [
        r#"!foo.pair<i32, "a>b">"#,
        "vector<[4]xf8E4M3FN>",
        "((d0 + -1) >= 0)",
        "1 : i200",
        "@a::@b",
        r#"<"no dictionary">"#,
        "0x0100000001",
    ] {
        assert!(printed.contains(kept), "{kept} is missing from {printed}");
    }
}

#[test]
fn resolves_blocks_values_layouts_and_constants() {
    let module = read(ODD_MODULE).unwrap();
    let blocks: Vec<_> = module.body()[0].blocks().collect();
    let (make, back) = (&blocks[2].ops[0], &blocks[2].ops[1]);
    assert_eq!((&blocks[0].ops[0].successors[..], &back.successors[..]), (&[2][..], &[1][..]));
    assert_eq!(blocks[1].ops[0].operands, make.results[1..]);
    let memref = module.type_of(make.results[0]).shaped().unwrap();
    assert_eq!(memref.layout, Layout::Strided(Strided { strides: vec![-4, DYNAMIC], offset: 7 }));
    assert_eq!(memref.space, Some(Attr::int(3, Type::I64)));
    assert!(matches!(back.attr("d"), Some(Attr::Dense(dense)) if dense.elements == [1, 0xFFFF]));
}

#[test]
fn ops_keep_their_lines() {
    let (module, mut lines) = (read(ODD_MODULE).unwrap(), Vec::new());
    module.walk(&mut |op| lines.push((op.loc.file.as_deref(), op.loc.line)));
    assert_eq!(lines, [(None, 4), (Some("in.mlir"), 7), (None, 8), (None, 10), (Some("in.mlir"), 9)]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved = format!("\u{feff}{}", ODD_MODULE.replace('\n', "\r\n"));
    assert_eq!(read(&saved).unwrap().to_string(), read(ODD_MODULE).unwrap().to_string());
}

#[test]
fn errors_give_the_place_and_the_cause() {
    for (text, message) in [
        ("\n  %0 = arith.constant 1 : i32", "2:8: expected an op in generic form, with its name in quotes"),
        (r#""a.b"(%x) : (i32) -> ()"#, "1:7: `%x` is not defined"),
        (r#""a.b"() ({ "a.c"()[^nowhere] : () -> () }) : () -> ()"#, "1:20: `^nowhere` is not defined"),
        (r#"%0 = "a.b"() : () -> ()"#, "1:1: the op's type does not match its operands and results"),
        (r#""a.b"() : () -> (int)"#, "1:18: expected a type"),
    ] {
        assert_eq!(read(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let regions = r#""a.b"() ({"#.repeat(100_000);
    let arrays = format!(r#""a.b"() {{x = {}{}}} : () -> ()"#, "[".repeat(9_000), "]".repeat(9_000));
    let sums = format!("#m = affine_map<(d0) -> (d0{})>", " + d0".repeat(9_000));
    for text in [regions, arrays, sums] {
        assert_eq!(read(&text).unwrap_err().message, format!("nested more than {MAX_NESTING} deep"));
    }
}

#[test]
fn damaged_text_never_panics() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut text: Vec<char> = ODD_MODULE.chars().collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..text.len());
            match random.u8(..8) {
                0 => text.truncate(at + 1),
                1..4 => text[at] = ' ',
                _ => text.insert(at, random.choice("<>[]{}()\"\\%^#!-x0é,:".chars().collect::<Vec<_>>()).unwrap()),
            }
        }
        refused += usize::from(read(&String::from_iter(text)).map(|module| module.to_string()).is_err());
    }
    assert!(refused > 10_000);
}

#[test]
fn a_signature_that_repeats_is_read_to_its_own_end() {
    let text = r#"%0 = "a.b"() : () -> i1
        %1 = "a.b"() : () -> i16
        %2 = "a.b"() : () -> i1
        %3 = "a.b"() : () -> i8 "a.c"() : () -> ()
        %4 = "a.b"() : () -> i8 "a.c"() : () -> ()
        %5 = "a.b"() : ()
          -> i32
        %6 = "a.b"() : ()
          -> i64
        %7 = "a.b"() : () -> i1"#;
    let (module, mut types) = (read(text).unwrap(), Vec::new());
    module.walk(&mut |op| types.extend(op.results.iter().map(|&result| module.type_of(result).to_string())));
    assert_eq!(types, ["i1", "i16", "i1", "i8", "i8", "i32", "i64", "i1"]);
    assert_eq!(module.to_string().matches("a.c").count(), 2);
}

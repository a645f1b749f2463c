//! Programs of any size, in generic form. Each makes its own data, and prints one element of its result.
#![allow(dead_code)]

use plumb_ir::Module;

/// The element at a row-major position of a matrix. Few sums of products of these are exact.
pub fn element(position: usize) -> f32 {
    (position % 101) as f32 / 37.0 - 1.3
}

/// `%zero`, `%one` and `%size` are indices.
fn function(size: usize, body: &str) -> Module {
    let text = format!(
        r#""func.func"() <{{sym_name = "main", function_type = () -> ()}}> ({{
          %zero = "arith.constant"() <{{value = 0 : index}}> : () -> index
          %one = "arith.constant"() <{{value = 1 : index}}> : () -> index
          %size = "arith.constant"() <{{value = {size} : index}}> : () -> index
          %period = "arith.constant"() <{{value = 101 : index}}> : () -> index
          %scale = "arith.constant"() <{{value = 37.0 : f32}}> : () -> f32
          %shift = "arith.constant"() <{{value = 1.3 : f32}}> : () -> f32
          %nought = "arith.constant"() <{{value = 0.0 : f32}}> : () -> f32
          {body}
          "vector.print"(%printed) : (f32) -> ()
          "func.return"() : () -> ()
        }}) : () -> ()"#
    );
    plumb_ir::read(&text).unwrap()
}

/// Makes `%element` of `%i` and `%j`.
const ELEMENT: &str = r#"
    %row = "arith.muli"(%i, %size) : (index, index) -> index
    %position = "arith.addi"(%row, %j) : (index, index) -> index
    %phase = "arith.remui"(%position, %period) : (index, index) -> index
    %int = "arith.index_cast"(%phase) : (index) -> i32
    %float = "arith.sitofp"(%int) : (i32) -> f32
    %scaled = "arith.divf"(%float, %scale) : (f32, f32) -> f32
    %element = "arith.subf"(%scaled, %shift) : (f32, f32) -> f32"#;

/// The product of two square tensors, as a `linalg` op.
pub fn matmul(size: usize) -> Module {
    let ty = format!("tensor<{size}x{size}xf32>");
    let matrix = format!(
        r#""tensor.generate"() ({{
           ^bb0(%i: index, %j: index): {ELEMENT}
             "tensor.yield"(%element) : (f32) -> ()
           }}) : () -> {ty}"#
    );
    let body = format!(
        r#"%a = {matrix}
           %b = {matrix}
           %c = "tensor.splat"(%nought) : (f32) -> {ty}
           %d = "linalg.matmul"(%a, %b, %c) <{{
               indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>,
                                affine_map<(d0, d1, d2) -> (d0, d1)>],
               operandSegmentSizes = array<i32: 2, 1>}}> ({{
           ^bb0(%x: f32, %y: f32, %sum: f32):
             %product = "arith.mulf"(%x, %y) : (f32, f32) -> f32
             %next = "arith.addf"(%sum, %product) : (f32, f32) -> f32
             "linalg.yield"(%next) : (f32) -> ()
           }}) : ({ty}, {ty}, {ty}) -> {ty}
           %printed = "tensor.extract"(%d, %one, %one) : ({ty}, index, index) -> f32"#
    );
    function(size, &body)
}

/// The same as three `scf.for` loops on buffers, which fix the order.
pub fn matmul_in_loops(size: usize) -> Module {
    let ty = format!("memref<{size}x{size}xf32>");
    let repeated = |index: &str, body: String| {
        format!(
            r#""scf.for"(%zero, %size, %one) ({{
               ^bb0({index}: index): {body}
                 "scf.yield"() : () -> ()
               }}) : (index, index, index) -> ()
            "#
        )
    };
    let buffer = format!(r#""memref.alloc"() <{{operandSegmentSizes = array<i32: 0, 0>}}> : () -> {ty}"#);
    let load = |place: &str| format!(r#""memref.load"({place}) : ({ty}, index, index) -> f32"#);
    let store = |operands: &str| format!(r#""memref.store"({operands}, %i, %j) : (f32, {ty}, index, index) -> ()"#);
    let fill = [ELEMENT.into(), store("%element, %a"), store("%element, %b"), store("%nought, %c")].join("\n");
    let step = format!(
        r#"%x = {}
           %y = {}
           %sum = {}
           %product = "arith.mulf"(%x, %y) : (f32, f32) -> f32
           %next = "arith.addf"(%sum, %product) : (f32, f32) -> f32
           {}"#,
        load("%a, %i, %k"),
        load("%b, %k, %j"),
        load("%c, %i, %j"),
        store("%next, %c")
    );
    let body = format!(
        "%a = {buffer}\n%b = {buffer}\n%c = {buffer}\n{}{}%printed = {}",
        repeated("%i", repeated("%j", fill)),
        repeated("%i", repeated("%j", repeated("%k", step))),
        load("%c, %one, %one")
    );
    function(size, &body)
}

/// The same in Rust.
pub fn plain_matmul(size: usize) -> Vec<f32> {
    let a: Vec<f32> = (0..size * size).map(element).collect();
    let b = std::hint::black_box(a.clone());
    let mut c = vec![0.0; size * size];
    for i in 0..size {
        for j in 0..size {
            for k in 0..size {
                c[i * size + j] += a[i * size + k] * b[k * size + j];
            }
        }
    }
    c
}

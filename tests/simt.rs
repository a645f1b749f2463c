//! What kernels mean. One that is defined must also mean the same once it is lowered for each target.

mod common;
use common::plumb_on;
use serde_json::Value;

const SHARED: &str = "memref<4xi32, #gpu.address_space<workgroup>>";

/// A launch of `body`, which has the thread's id as `%t` and `%id` and gives `%result`. The host prints those.
fn launch(blocks: usize, threads: usize, body: &str) -> String {
    let out = format!("memref<{blocks}x{threads}xi32>");
    format!(
        "memref.global \"private\" @cells : memref<4xi32> = dense<0>
func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %blocks = arith.constant {blocks} : index
  %threads = arith.constant {threads} : index
  %cells = memref.get_global @cells : memref<4xi32>
  %out = memref.alloc() : {out}
  gpu.launch blocks(%b, %by, %bz) in (%nb = %blocks, %nby = %c1, %nbz = %c1)
      threads(%t, %ty, %tz) in (%nt = %threads, %nty = %c1, %ntz = %c1) workgroup(%shared : {SHARED}) {{
    %id = arith.index_cast %t : index to i32
    %one = arith.constant 1 : i32
    %four = arith.constant 4 : i32
    %next = arith.xori %t, %c1 : index
    {body}
    memref.store %result, %out[%b, %t] : {out}
    gpu.terminator
  }}
  scf.for %i = %c0 to %blocks step %c1 {{
    scf.for %j = %c0 to %threads step %c1 {{
      %value = memref.load %out[%i, %j] : {out}
      vector.print %value : i32
    }}
  }}
  return
}}"
    )
}

fn run(program: &str) -> Value {
    plumb_on(program, &["run", "--json", "a.mlir"]).json()
}

fn assert_prints(program: &str, targets: &[&str], expected: &[i64]) {
    for target in targets {
        let line = plumb_on(program, &["check", "--json", "a.mlir", "--target", target]).json();
        assert!(line["verdict"] == "agree" && line["expected"] == Value::from(expected), "{target}: {line}\n{program}");
    }
}

fn exchange(between: &str) -> String {
    format!("memref.store %id, %shared[%t] : {SHARED}\n{between}\n%result = memref.load %shared[%next] : {SHARED}")
}

#[test]
fn threads_that_meet_get_each_others_values() {
    let select = "%result = arith.select %valid, %moved, %four : i32";
    let in_a_loop = format!(
        "%result = scf.for %turn = %c0 to %nt step %c1 iter_args(%own = %id) -> i32 {{
           memref.store %own, %shared[%t] : {SHARED}
           gpu.barrier
           %other = memref.load %shared[%next] : {SHARED}
           gpu.barrier
           %sum = arith.addi %own, %other : i32
           scf.yield %sum : i32
         }}"
    );
    let count = "memref.atomic_rmw addi %id, %cells[%b] : (i32, memref<4xi32>) -> i32
                 gpu.barrier
                 %result = memref.load %cells[%b] : memref<4xi32>";
    for (body, expected) in [
        (exchange("gpu.barrier"), [1, 0, 3, 2]),
        (in_a_loop, [8, 8, 40, 40]),
        (format!("%moved, %valid = gpu.shuffle xor %id, %one, %four : i32\n{select}"), [1, 0, 3, 2]),
        (format!("%moved, %valid = gpu.shuffle down %id, %one, %four : i32\n{select}"), [1, 2, 3, 4]),
        (format!("%moved, %valid = gpu.shuffle idx %id, %one, %four : i32\n{select}"), [1; 4]),
        ("%result = gpu.all_reduce add %id uniform {} : (i32) -> i32".into(), [6; 4]),
        (count.into(), [6; 4]),
    ] {
        assert_prints(&launch(2, 4, &body), &["nvvm", "rocdl"], &[expected, expected].concat());
    }
    let sums = launch(1, 64, "%result = gpu.subgroup_reduce add %id uniform : (i32) -> i32");
    assert_prints(&sums, &["nvvm"], &[[496; 32], [1520; 32]].concat());
}

#[test]
fn a_race_or_a_divergent_barrier_is_undefined() {
    let on_some = "%is_first = arith.cmpi eq, %t, %c0 : index\nscf.if %is_first {\ngpu.barrier\n}";
    let across_blocks =
        "memref.store %id, %cells[%t] : memref<4xi32>\ngpu.barrier\n%result = memref.load %cells[%t] : memref<4xi32>";
    let half_atomic = "memref.atomic_rmw addi %id, %cells[%b] : (i32, memref<4xi32>) -> i32
                       %result = memref.load %cells[%b] : memref<4xi32>";
    let too_wide = "%eight = arith.addi %four, %four : i32\n%result, %valid = gpu.shuffle xor %id, %one, %eight : i32";
    for (body, reason) in [
        (exchange(""), "races with another thread"),
        (format!("{on_some}\n%result = arith.addi %id, %one : i32"), "`gpu.barrier`"),
        (across_blocks.into(), "races with a thread of another workgroup"),
        (half_atomic.into(), "races with another thread"),
        (too_wide.into(), "only 4 lanes are active"),
        (format!("%result = memref.load %shared[%t] : {SHARED}"), "uninitialized"),
        ("%x = gpu.thread_id x upper_bound 3\n%result = arith.index_cast %x : index to i32".into(), "upper bound"),
    ] {
        let line = run(&launch(2, 4, &body));
        assert!(line["verdict"] == "undefined" && line["message"].as_str().unwrap().contains(reason), "{line}\n{body}");
    }
}

#[test]
fn what_depends_on_the_schedule_is_unspecified() {
    let line = run(&launch(1, 2, "%result = memref.atomic_rmw addi %one, %cells[%c0] : (i32, memref<4xi32>) -> i32"));
    assert!(line["verdict"] == "defined" && line["printed"] == serde_json::json!([null, null]), "{line}");
}

/// Builds `%{name}` of type `vector<{rows}x{columns}x{element}>` from the row of `table` that belongs to the lane.
fn fragment(name: &str, element: &str, columns: usize, table: &[Vec<i64>]) -> String {
    let count = table[0].len();
    let (all, ty) = (format!("tensor<32x{count}xi32>"), format!("vector<{}x{columns}x{element}>", count / columns));
    let zero = if element == "f16" { "0.0" } else { "0" };
    let mut text = format!("%{name}_table = arith.constant dense<{table:?}> : {all}\n");
    text += &format!("%{name}0 = arith.constant dense<{zero}> : {ty}\n");
    for i in 0..count {
        let cast = match element {
            "f16" => format!("arith.sitofp %{name}_wide{i} : i32 to f16"),
            "i8" => format!("arith.trunci %{name}_wide{i} : i32 to i8"),
            _ => format!("arith.ori %{name}_wide{i}, %{name}_wide{i} : i32"),
        };
        text += &format!(
            "%{name}_at{i} = arith.constant {i} : index
             %{name}_wide{i} = tensor.extract %{name}_table[%t, %{name}_at{i}] : {all}
             %{name}_own{i} = {cast}
             %{name}{} = vector.insert %{name}_own{i}, %{name}{i} [{}, {}] : {element} into {ty}\n",
            i + 1,
            i / columns,
            i % columns
        );
    }
    text
}

/// The rows and columns of each lane's elements are as the PTX manual gives them for m16n8k16 and m16n8k32.
#[test]
fn mma_sync_multiplies_the_matrices_that_the_lanes_hold_between_them() {
    let a = |row: usize, k: usize| ((row * 7 + k * 3 + row * k) % 5) as i64 - 2;
    let b = |k: usize, column: usize| ((k * 5 + column + k * column * k) % 7) as i64 - 3;
    let c = |row: usize, column: usize| (row * 8 + column) as i64;
    for (element, sum, packed) in [("f16", "f16", 2), ("i8", "i32", 4)] {
        let table = |count: usize, value: &dyn Fn(usize, usize, usize) -> i64| -> Vec<Vec<i64>> {
            (0..32).map(|lane| (0..count).map(|i| value(lane >> 2, lane % 4, i)).collect()).collect()
        };
        let k = 8 * packed;
        let own_a = table(4 * packed, &|group, t, i| {
            a(group + 8 * (i / packed % 2), t * packed + i % packed + k / 2 * (i / (2 * packed)))
        });
        let own_b = table(2 * packed, &|group, t, i| b(t * packed + i % packed + k / 2 * (i / packed), group));
        let own_c = table(4, &|group, t, i| c(group + 8 * (i / 2), 2 * t + i % 2));
        let own_d = table(4, &|group, t, i| {
            let (row, column) = (group + 8 * (i / 2), 2 * t + i % 2);
            c(row, column) + (0..k).map(|k| a(row, k) * b(k, column)).sum::<i64>()
        });
        for i in 0..4 {
            let body = format!(
                "{}{}{}%d = nvgpu.mma.sync(%a{}, %b{}, %acc4) {{mmaShape = [16, 8, {k}]}}
                   : (vector<4x{packed}x{element}>, vector<2x{packed}x{element}>, vector<2x2x{sum}>) -> vector<2x2x{sum}>
                 %own = vector.extract %d[{}, {}] : {sum} from vector<2x2x{sum}>
                 %result = {}",
                fragment("a", element, packed, &own_a),
                fragment("b", element, packed, &own_b),
                fragment("acc", sum, 2, &own_c),
                4 * packed,
                2 * packed,
                i / 2,
                i % 2,
                if sum == "f16" { "arith.fptosi %own : f16 to i32" } else { "arith.ori %own, %own : i32" }
            );
            let line = run(&launch(1, 32, &body));
            assert_eq!(line["printed"], Value::from(own_d.iter().map(|own| own[i]).collect::<Vec<_>>()), "{line}");
        }
    }
}

/// Along `k`, a column of B has 1 and 2 by turns, and then 4 and 8. Odd lanes keep the even places, and the others the first two.
#[test]
fn a_sparse_product_takes_its_metadata_from_the_lane_that_is_selected() {
    for (selector, expected) in [(0, 30), (1, 20)] {
        let body = format!(
            "%ones = arith.constant dense<1.0> : vector<2x2xf16>
             %powers = arith.constant dense<[[1.0, 2.0], [4.0, 8.0]]> : vector<2x2xf16>
             %zeros = arith.constant dense<0.0> : vector<2x2xf32>
             %even = arith.constant dense<0x8888> : vector<2xi16>
             %first = arith.constant dense<0x4444> : vector<2xi16>
             %is_odd = arith.trunci %id : i32 to i1
             %kept = arith.select %is_odd, %even, %first : vector<2xi16>
             %d = nvgpu.mma.sp.sync(%ones, %powers, %zeros) metadata(%kept)
               {{mmaShape = [16, 8, 16], sparsitySelector = {selector} : i32}}
               : (vector<2x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
             %own = vector.extract %d[1, 0] : f32 from vector<2x2xf32>
             %result = arith.fptosi %own : f32 to i32"
        );
        assert_prints(&launch(1, 32, &body), &["nvvm"], &[expected; 32]);
    }
}

#[test]
fn an_integer_product_wraps_unless_it_is_told_to_saturate() {
    let wrapped = i64::from(i32::MIN) + 15;
    for (behavior, expected) in [("wrapped", wrapped), ("satfinite", i32::MAX.into())] {
        let body = format!(
            "%ones = arith.constant 0x01010101 : i32
             %most = arith.constant 0x7fffffff : i32
             %d = nvvm.mma.sync A[%ones] B[%ones] C[%most, %most] {{
               layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = 8, n = 8, k = 16>,
               multiplicandAPtxType = #nvvm.mma_type<s8>, multiplicandBPtxType = #nvvm.mma_type<s8>,
               intOverflowBehavior = #nvvm.mma_int_overflow<{behavior}>}} : (i32, i32, i32) -> !llvm.struct<(i32, i32)>
             %result = llvm.extractvalue %d[1] : !llvm.struct<(i32, i32)>"
        );
        assert_prints(&launch(1, 32, &body), &["nvvm"], &[expected; 32]);
    }
}

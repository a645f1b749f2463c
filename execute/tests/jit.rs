use plumb_execute::{Failure, Jit, LlvmProgram, OptLevel};
use plumb_ir::{FunctionType, Layout, Strided, Type};
use plumb_oracle::{Input, InputValue, Number};
use plumb_sandbox::{Death, Fate, Limits};
use std::time::Duration;

fn program(body: &str, level: OptLevel) -> LlvmProgram {
    LlvmProgram {
        launches: Vec::new(),
        ir: format!("declare void @printI64(i64)\ndeclare void @printF32(float)\n{body}"),
        entry: "main".into(),
        signature: FunctionType { inputs: Vec::new(), results: Vec::new() },
        level,
        compiling: Limits::default(),
        running: Limits { time: Duration::from_millis(100), ..Limits::default() },
    }
}

fn try_run(jit: &mut Jit, body: &str, level: OptLevel) -> Result<Result<Vec<Number>, Death>, Failure> {
    Ok(jit.run(&program(body, level), &[Input::default()])?.remove(0).map(|output| output.printed))
}

fn run(jit: &mut Jit, body: &str, level: OptLevel) -> Result<Vec<Number>, Failure> {
    try_run(jit, body, level).map(Result::unwrap)
}

const PRINTS: &str =
    "define void @main() {\n call void @printI64(i64 -3)\n call void @printF32(float 16777215.0)\n ret void\n}";

#[test]
fn prints_are_captured_exactly() {
    for level in [OptLevel::O0, OptLevel::O2] {
        assert_eq!(run(&mut Jit::default(), PRINTS, level).unwrap(), [Number::Int(-3), Number::Float(16_777_215.0)]);
    }
}

#[test]
fn a_segfault_or_an_endless_loop_costs_only_that_run() {
    let mut jit = Jit::default();
    let segfault = ("define void @main() {\n store volatile i8 1, ptr null\n ret void\n}", Fate::Signal(libc::SIGSEGV));
    let endless =
        ("define void @main() {\n br label %l\nl:\n br label %l\n}", Fate::OutOfTime(Duration::from_millis(100)));
    for (body, fate) in [segfault, endless] {
        assert_eq!(try_run(&mut jit, body, OptLevel::O0).unwrap().unwrap_err().fate, fate);
        assert_eq!(run(&mut jit, PRINTS, OptLevel::O0).unwrap().len(), 2);
    }
}

#[test]
fn a_crash_in_the_allocator_ends_as_that_crash() {
    // It zeroes the header of the next block. The blocks are too large for any cache, so `free` holds its lock.
    let overflow = "declare ptr @malloc(i64)\ndeclare void @free(ptr)\ndefine void @main() {
        %block = call ptr @malloc(i64 60000)
        %end = getelementptr i8, ptr %block, i64 60000
        store volatile <8 x i64> zeroinitializer, ptr %end, align 1
        call void @free(ptr %block)
        ret void\n}";
    // The unwinder needs as large a block for its table of so many functions.
    let others: String = (0..2_000).map(|number| format!("\ndefine void @f{number}() {{ ret void }}")).collect();
    let death = try_run(&mut Jit::default(), &format!("{overflow}{others}"), OptLevel::O0).unwrap().unwrap_err();
    assert_eq!(death.fate, Fate::Signal(libc::SIGABRT));
}

#[test]
fn code_cannot_call_into_libc() {
    let body = "declare i32 @getpid()\ndefine void @main() {\n call i32 @getpid()\n ret void\n}";
    assert!(
        matches!(run(&mut Jit::default(), body, OptLevel::O0), Err(Failure::Refused(why)) if why.contains("@getpid"))
    );
}

#[test]
fn modules_with_the_same_names_do_not_see_each_other() {
    let mut jit = Jit::default();
    for number in 0..150 {
        let body = format!(
            "@count = global i64 {number}\ndefine i64 @step() {{\n %old = atomicrmw add ptr @count, i64 1000 monotonic\n\
             ret i64 %old\n}}\ndefine void @main() {{\n %n = call i64 @step()\n call void @printI64(i64 %n)\n ret void\n}}"
        );
        let level = if number % 50 < 48 { OptLevel::O0 } else { OptLevel::O2 };
        assert_eq!(run(&mut jit, &body, level).unwrap(), [Number::Int(number)]);
    }
}

#[test]
fn a_field_is_the_last_value_that_was_put_there_whole_or_in_part() {
    let body = "%T = type { i64, [2 x i64] }
        define void @main() {
          %a = insertvalue %T zeroinitializer, i64 1, 1, 0
          %b = insertvalue %T %a, [2 x i64] [i64 2, i64 3], 1
          %c = insertvalue %T %b, i64 4, 1, 1
          %d = insertvalue %T %c, i64 5, 0
          %e = insertvalue %T %d, i64 6, 0
          %overwritten = extractvalue %T %e, 1, 0
          %pair = extractvalue %T %e, 1
          %changed = extractvalue [2 x i64] %pair, 1
          %last = extractvalue %T %e, 0
          %earlier = extractvalue %T %d, 0
          %untouched = extractvalue %T %c, 0
          call void @printI64(i64 %overwritten)
          call void @printI64(i64 %changed)
          call void @printI64(i64 %last)
          call void @printI64(i64 %earlier)
          call void @printI64(i64 %untouched)
          ret void
        }";
    assert_eq!(run(&mut Jit::default(), body, OptLevel::O0).unwrap(), [2, 4, 6, 5, 0].map(Number::Int));
}

#[test]
fn a_constant_cannot_be_written() {
    let body = "@c = constant i8 0\ndefine void @main() {\n store volatile i8 1, ptr @c\n ret void\n}";
    let death = try_run(&mut Jit::default(), body, OptLevel::O0).unwrap().unwrap_err();
    assert_eq!(death.fate, Fate::Signal(libc::SIGSEGV));
}

#[test]
fn assembly_is_refused_even_where_it_does_not_run() {
    let body =
        "define void @f() {\n  call void asm \".incbin x\", \"\"()\n  ret void\n}\ndefine void @main() {\n ret void\n}";
    let refusal = run(&mut Jit::default(), body, OptLevel::O0);
    assert!(matches!(refusal, Err(Failure::Refused(why)) if why.contains("assembly")));
}

#[test]
fn each_input_is_passed_as_mlir_lowers_it_and_finds_the_globals_fresh() {
    let body = "@calls = global i8 0
        define { i8, <2 x float> } @main(ptr %allocated, ptr %aligned, i64 %offset, i64 %size, i64 %stride, <2 x float> %v) {
          %old = atomicrmw add ptr @calls, i8 1 monotonic
          %first = getelementptr i16, ptr %aligned, i64 %offset
          %second = getelementptr i16, ptr %first, i64 %stride
          store i16 -7, ptr %second
          %negated = fneg <2 x float> %v
          %half = insertvalue { i8, <2 x float> } poison, i8 %old, 0
          %whole = insertvalue { i8, <2 x float> } %half, <2 x float> %negated, 1
          ret { i8, <2 x float> } %whole
        }";
    let layout = Strided { strides: vec![-2], offset: 2 };
    let float = Type::Float(plumb_ir::FloatKind::F32);
    let vector = Type::vector(vec![2], float.clone());
    let memref = Type::memref(vec![2], Type::int(16), Layout::Strided(layout.clone()));
    let value = |element, layout, elements| InputValue {
        element,
        shape: Some(vec![2]),
        layout,
        elements,
        same_as: None,
        alignment: None,
    };
    let input = Input(vec![value(Type::int(16), Some(layout), vec![1, 2, 3]), value(float, None, vec![0x3F80_0000])]);
    let signature = FunctionType { inputs: vec![memref, vector.clone()], results: vec![Type::int(8), vector] };
    for level in [OptLevel::O0, OptLevel::O2] {
        let program = LlvmProgram { signature: signature.clone(), ..program(body, level) };
        let outputs = Jit::default().run(&program, &[input.clone(), input.clone()]).unwrap();
        assert_eq!(outputs.len(), 2);
        for output in outputs.into_iter().map(Result::unwrap) {
            assert_eq!(output.results.iter().map(ToString::to_string).collect::<Vec<_>>(), ["0", "[-1.0, -1.0]"]);
            assert_eq!(output.buffers[0].contents.as_ref().unwrap().to_string(), "[-7, 2, 3]");
        }
    }
}

use plumb_execute::{Failure, Jit, OptLevel, Printed};
use plumb_lowering::worker::{Fate, Limits};
use std::time::Duration;

fn run(jit: &mut Jit, body: &str, level: OptLevel) -> Result<Vec<Printed>, Failure> {
    let ir = format!("declare void @printI64(i64)\ndeclare void @printF32(float)\n{body}");
    jit.run(&ir, "main", level, Limits::default(), Limits { time: Duration::from_millis(100), ..Limits::default() })
}

const PRINTS: &str =
    "define void @main() {\n call void @printI64(i64 -3)\n call void @printF32(float 16777215.0)\n ret void\n}";

#[test]
fn prints_are_captured_exactly() {
    for level in [OptLevel::O0, OptLevel::O2] {
        assert_eq!(run(&mut Jit::default(), PRINTS, level).unwrap(), [Printed::Int(-3), Printed::Float(16_777_215.0)]);
    }
}

#[test]
fn a_segfault_or_an_endless_loop_costs_only_that_run() {
    let mut jit = Jit::default();
    let segfault = ("define void @main() {\n store volatile i8 1, ptr null\n ret void\n}", Fate::Signal(libc::SIGSEGV));
    let endless =
        ("define void @main() {\n br label %l\nl:\n br label %l\n}", Fate::OutOfTime(Duration::from_millis(100)));
    for (body, fate) in [segfault, endless] {
        assert!(matches!(run(&mut jit, body, OptLevel::O0), Err(Failure::Running(death)) if death.fate == fate));
        assert_eq!(run(&mut jit, PRINTS, OptLevel::O0).unwrap().len(), 2);
    }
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
        assert_eq!(run(&mut jit, &body, level).unwrap(), [Printed::Int(number)]);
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
    assert_eq!(run(&mut Jit::default(), body, OptLevel::O0).unwrap(), [2, 4, 6, 5, 0].map(Printed::Int));
}

#[test]
fn a_constant_cannot_be_written() {
    let body = "@c = constant i8 0\ndefine void @main() {\n store volatile i8 1, ptr @c\n ret void\n}";
    let ran = run(&mut Jit::default(), body, OptLevel::O0);
    assert!(matches!(ran, Err(Failure::Running(death)) if death.fate == Fate::Signal(libc::SIGSEGV)));
}

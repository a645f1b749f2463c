//! Blame runs IR that a pass has left midway. Where that does not verify, the oracle refuses it.

use plumb_oracle::Options;

#[test]
fn a_reduction_into_too_small_an_accumulator_is_refused() {
    let text = r#""builtin.module"() ({
      "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
        %0 = "arith.constant"() <{value = dense<1> : vector<2x2xi32>}> : () -> vector<2x2xi32>
        %1 = "arith.constant"() <{value = dense<0> : vector<1xi32>}> : () -> vector<1xi32>
        %2 = "vector.multi_reduction"(%0, %1) <{kind = #vector.kind<add>, reduction_dims = array<i64: 1>}>
          : (vector<2x2xi32>, vector<1xi32>) -> vector<1xi32>
        "func.return"() : () -> ()
      }) : () -> ()
    }) : () -> ()"#;
    let module = plumb_ir::read(text).unwrap();
    let stop = plumb_oracle::run(&module, "main", Options::default()).unwrap().end.unwrap_err();
    assert!(!stop.is_undefined() && stop.to_string().contains("an accumulator of another shape"), "{stop}");
}

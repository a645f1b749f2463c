//! Which cases go on to the lowering and to native code: those with a new kind of op, and a sample of the rest.

use plumb_check::{Stage, kinds_of_ops};
use plumb_ir::Module;
use plumb_reports::Features;

#[derive(Default)]
pub(super) struct Sampler {
    lowering: Seen,
    native_code: Seen,
}

/// What has come to a stage.
#[derive(Default)]
struct Seen {
    kinds_of_ops: Features,
    modules_with_nothing_new: u64,
}

impl Sampler {
    /// Whether a module, which the oracle finds right, is to go through a stage.
    pub fn selects(&mut self, stage: Stage, module: &Module) -> bool {
        // A fault may need only other values, so one in so many modules with nothing new is taken all the same. Native
        // code gets a larger share, since its modules are a sample already.
        let (seen, one_in) = match stage {
            Stage::Lowering => (&mut self.lowering, 5),
            Stage::NativeCode => (&mut self.native_code, 2),
        };
        let mut has_something_new = false;
        for kind in kinds_of_ops(module) {
            has_something_new |= seen.kinds_of_ops.insert(kind);
        }
        if !has_something_new {
            seen.modules_with_nothing_new += 1;
        }
        has_something_new || seen.modules_with_nothing_new.is_multiple_of(one_in)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(op: &str, ty: &str) -> Module {
        plumb_ir::read(&format!("%0 = \"{op}\"() : () -> {ty}")).unwrap()
    }

    #[test]
    fn a_stage_gets_each_new_kind_of_op_and_a_sample_of_the_rest() {
        let mut sampler = Sampler::default();
        let old = module("a.old", "i32");
        assert!(sampler.selects(Stage::Lowering, &old));
        assert_eq!((0..31).filter(|_| sampler.selects(Stage::Lowering, &old)).count(), 6);
        assert!(sampler.selects(Stage::Lowering, &module("a.new", "i32")));
        assert!(sampler.selects(Stage::Lowering, &module("a.old", "vector<2xi32>")));
        assert!(sampler.selects(Stage::NativeCode, &old), "each stage has a memory of its own");
    }
}

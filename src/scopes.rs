//! The modules of a file that hold functions. Each is checked as a module by itself.

use plumb_ir::{Module, Op};
use plumb_lowering::{Pass, Pipeline};

pub struct Scope {
    pub module: Module,
    /// The names of the ops from the top down to it. The top has none.
    path: Vec<String>,
}

/// The top, and then each `builtin.module` within it.
pub fn scopes(top: &Module) -> Vec<Scope> {
    let mut scopes = vec![Scope { module: top.clone(), path: Vec::new() }];
    for op in top.body() {
        collect(top, op, &[], &mut scopes);
    }
    scopes
}

fn collect(top: &Module, op: &Op, above: &[String], scopes: &mut Vec<Scope>) {
    if op.defines_function() {
        return;
    }
    let path = [above, &[op.name.to_string()]].concat();
    let inner = || op.blocks().flat_map(|block| &block.ops);
    if &*op.name == "builtin.module" {
        let mut module = top.with_body(inner().cloned().collect());
        for (name, attr) in op.attributes.entries() {
            module.annotate(name, attr.clone());
        }
        scopes.push(Scope { module, path: path.clone() });
    }
    for op in inner() {
        collect(top, op, &path, scopes);
    }
}

impl Scope {
    /// What a pipeline for the top does within it: the passes that are nested under it, and those around it.
    pub fn passes(&self, pipeline: &Pipeline) -> Vec<Pass> {
        let within = |pass: &Pass| {
            let mut pairs = pass.anchors.iter().zip(&self.path);
            let reaches = pairs.all(|(anchor, op)| anchor == op || anchor == "any");
            reaches
                .then(|| Pass { anchors: pass.anchors.iter().skip(self.path.len()).cloned().collect(), ..pass.clone() })
        };
        pipeline.0.iter().filter_map(within).collect()
    }
}

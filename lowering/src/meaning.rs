//! What a user says their programs mean, beyond what the oracle knows.

use crate::compiler::{Compiler, Settings};
use crate::failure::Failure;
use crate::ir::{Form, Ir};
use crate::pipeline::Pass;
use crate::runner::Runner;
use plumb_ir::Module;
use plumb_sandbox::Limits;
use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

/// A pipeline from a whole model down to `linalg` takes seconds.
const TIME: Duration = Duration::from_secs(60);

/// The terms on which a toolchain's passes are judged.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// Trusted passes that turn the user's own ops into those that the oracle knows.
    pub reference: Vec<Pass>,
    pub tolerance: Tolerance,
    /// What compiles and runs each program, in place of the toolchain's passes and the JIT.
    pub runner: Option<Runner>,
    /// Only concrete inputs are tried.
    pub forgoes_the_solver: bool,
}

/// How far a float may be from that of the source, besides what the IR itself leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

/// The terms, with a compiler of their own for the reference passes. A clone shares it.
#[derive(Clone, Default)]
pub struct Meaning {
    pub terms: Terms,
    compiler: Option<Rc<RefCell<Box<dyn Compiler>>>>,
}

impl Meaning {
    pub fn new(terms: Terms, compiler: Option<Box<dyn Compiler>>) -> Self {
        Self { terms, compiler: compiler.map(|compiler| Rc::new(RefCell::new(compiler))) }
    }

    /// The IR after the reference passes.
    pub fn of(&self, ir: &Ir) -> Result<Ir, Failure> {
        let Some(compiler) = &self.compiler else { return Ok(ir.clone()) };
        let limits = Limits { time: TIME, memory: 4 * Limits::default().memory + 200 * ir.text().len() as u64 };
        let settings = Settings { limits, form: Form::Located, ..Settings::default() };
        compiler.borrow_mut().compile(ir, &self.terms.reference, &settings)
    }

    /// The same for a module. One that they fail on stays as it is, for the check to say so.
    pub fn of_module<'m>(&self, module: &'m Module) -> Cow<'m, Module> {
        let meant = self.compiler.as_ref().and_then(|_| self.of(&Ir::located(module)).ok()?.module().ok().cloned());
        meant.map_or(Cow::Borrowed(module), Cow::Owned)
    }
}

impl fmt::Debug for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.terms.fmt(f)
    }
}

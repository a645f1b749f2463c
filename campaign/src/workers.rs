//! The compilers and executors of one job.

use crate::Error;
use plumb_check::Tools;
use plumb_lowering::{Compiler, Toolchain};
use plumb_sandbox::Memcheck;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub struct Workers {
    /// Their compiler has the breakpoints, and is for the check of each case alone.
    pub tools: Tools,
    /// A compiler with none. Blame and reduction would otherwise use up code that no case has reached, and a finding
    /// could be a fault of our own handler.
    plain: Option<Box<dyn Compiler>>,
    pub baseline: Option<Tools>,
}

impl From<Tools> for Workers {
    fn from(tools: Tools) -> Self {
        Self { tools, plain: None, baseline: None }
    }
}

impl Workers {
    /// `probed` is the same toolchain with breakpoints.
    pub(crate) fn new(toolchain: &Toolchain, probed: &Toolchain, memcheck: Option<&Memcheck>) -> Result<Self, Error> {
        let mut tools = Tools::under(toolchain, memcheck)?;
        let plain = std::mem::replace(&mut tools.compiler, probed.compiler(None)?);
        Ok(Self { tools, plain: Some(plain), baseline: None })
    }

    /// Does some work with the plain compiler among the tools. It also gets those of the baseline.
    pub(crate) fn unprobed<T>(&mut self, work: impl FnOnce(&mut Tools, Option<&mut Tools>) -> T) -> T {
        self.swap_compilers();
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut self.tools, self.baseline.as_mut())));
        self.swap_compilers();
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn swap_compilers(&mut self) {
        if let Some(plain) = &mut self.plain {
            std::mem::swap(plain, &mut self.tools.compiler);
        }
    }

    pub(crate) fn restart(&mut self) {
        self.tools.restart();
        self.plain.iter_mut().for_each(|plain| plain.restart());
    }
}

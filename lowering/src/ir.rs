//! IR as it goes into a compiler and comes out of it.

use plumb_ir::{Module, ReadError};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;

/// The discardable attribute that names the pattern which made an op. See [`Settings::marked`](crate::Settings::marked).
pub const PATTERN_MARK: &str = "plumb_pattern";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Generic,
    /// Generic, with each op's location.
    Located,
    Custom,
}

/// The text of a module, which never changes. A clone is the same handle.
///
/// A compiler remembers the last one that it has made, so going on from there costs no parse.
#[derive(Clone)]
pub struct Ir(Rc<Contents>);

struct Contents {
    text: String,
    /// What locations and diagnostics call it.
    name: String,
    module: OnceCell<Result<Module, ReadError>>,
}

impl Ir {
    pub fn new(text: String, name: &str) -> Self {
        Self(Rc::new(Contents { text, name: name.into(), module: OnceCell::new() }))
    }

    /// In generic form, with no locations but the lines of its own text.
    pub fn of(module: &Module) -> Self {
        Self::new(module.to_string(), "built")
    }

    /// In generic form, with the locations that its ops have.
    pub fn located(module: &Module) -> Self {
        Self::new(format!("{module:#}"), "built")
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the text reads as, if it is in generic form. It is read only once.
    pub fn module(&self) -> Result<&Module, &ReadError> {
        self.0.module.get_or_init(|| plumb_ir::read(self.text())).as_ref()
    }

    /// Another handle with the same text, which a compiler has to parse.
    pub fn afresh(&self) -> Self {
        Self::new(self.0.text.clone(), self.name())
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Ir {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// Whether printed IR refers to blobs. MLIR leaves those out when it prints in local scope.
pub(crate) fn has_resources(text: &str) -> bool {
    text.contains("dense_resource<")
}

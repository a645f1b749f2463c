//! The optimization passes of the dialects that few programs have.

use super::Row;

pub(super) const PASSES: &[Row] = &[];

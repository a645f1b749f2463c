//! The recipes of the dialects that few programs have.

use super::Recipe;

pub(super) const RECIPES: &[Recipe] = &[];

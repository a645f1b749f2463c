//! The table of edits. An edit is only a guess: the compiler says whether its result verifies.

use super::editor::Editor;
use super::{control, dataflow, edges, memory, numbers, siblings, splice, types};
use fastrand::Rng;
use plumb_ir::Module;

/// An edit gives `None` if the function has nothing for it, and may have left that half done.
#[derive(Clone, Copy)]
enum Edit {
    Within(fn(&mut Editor) -> Option<()>),
    GraftFromItself,
    GraftFromDonor,
}

/// The edits with their weights. Those that keep a function's structure weigh most, since they keep patterns matching.
const EDITS: &[(u32, Edit)] = &[
    (10, Edit::Within(siblings::another_op)),
    (5, Edit::Within(siblings::another_predicate)),
    (4, Edit::Within(siblings::another_kind)),
    (6, Edit::Within(siblings::gain_a_flag)),
    (5, Edit::Within(siblings::lose_a_flag)),
    (12, Edit::Within(numbers::another_constant)),
    (12, Edit::Within(numbers::another_number)),
    (6, Edit::Within(numbers::another_permutation)),
    (4, Edit::Within(types::another_element)),
    (1, Edit::Within(types::another_argument_type)),
    (5, Edit::Within(types::another_size)),
    (2, Edit::Within(types::another_argument_size)),
    (1, Edit::Within(types::vectors_for_scalars)),
    (3, Edit::Within(types::another_layout)),
    (4, Edit::Within(dataflow::constant_to_argument)),
    (7, Edit::Within(dataflow::another_operand)),
    (4, Edit::Within(dataflow::gain_an_operand)),
    (4, Edit::Within(dataflow::swap_operands)),
    (3, Edit::Within(dataflow::compute_an_operand)),
    (2, Edit::Within(dataflow::repeat_an_op)),
    (5, Edit::Within(dataflow::second_use)),
    (6, Edit::Within(memory::alias)),
    (10, Edit::Within(memory::access_in_between)),
    (2, Edit::Within(memory::allocation_to_argument)),
    (4, Edit::Within(control::reorder)),
    (2, Edit::Within(control::remove_a_statement)),
    (2, Edit::Within(control::wrap)),
    (6, Edit::Within(edges::another_successor)),
    (4, Edit::GraftFromItself),
    (3, Edit::GraftFromDonor),
];

/// How often an edit is drawn before the function is taken to have nothing for any.
const DRAWS: usize = 20;

fn draw(random: &mut Rng) -> Edit {
    let mut ticket = random.u32(..EDITS.iter().map(|row| row.0).sum::<u32>());
    for &(weight, edit) in EDITS {
        match ticket.checked_sub(weight) {
            Some(rest) => ticket = rest,
            None => return edit,
        }
    }
    unreachable!("the ticket is below the sum of the weights")
}

/// The module with one edit in this function, or now and then in one that it calls.
pub(super) fn edited(module: &Module, function: &str, donor: &Module, random: &mut Rng) -> Option<Module> {
    let is_any_function = random.u8(..4) == 0;
    let is_wanted = |&position: &usize| {
        let op = &module.body()[position];
        op.defines_function() && (is_any_function || op.symbol_name() == Some(function))
    };
    let position = random.choice((0..module.body().len()).filter(is_wanted).collect::<Vec<_>>())?;
    (0..DRAWS).find_map(|_| {
        let edit = draw(random);
        let mut editor = Editor::new(module.clone(), position, random)?;
        match edit {
            Edit::Within(edit) => edit(&mut editor),
            Edit::GraftFromItself => splice::graft(&mut editor, module),
            Edit::GraftFromDonor => splice::graft(&mut editor, donor),
        }?;
        Some(editor.finish())
    })
}

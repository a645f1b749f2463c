//! Finding the first op of a kernel that a conversion has got wrong, where the conversion takes no probes.
//!
//! The ops that replace an op have its line. Those of their values that ops of other lines use stand for its results.

use crate::probes::instrument;
use plumb_check::Observation;
use plumb_ir::{Attr, Module, Op, ValueId};
use plumb_oracle::{Datum, PROBE};
use std::collections::{HashMap, HashSet};

/// A module with a probe on each scalar that an op hands to one of another line.
pub(super) struct Lined {
    pub module: Module,
    /// For each probe, the line and the width of its value.
    places: HashMap<usize, (u32, u32)>,
}

impl Lined {
    pub fn new(module: &Module) -> Self {
        let mut lines = HashMap::<ValueId, u32>::new();
        let mut handed = HashSet::<ValueId>::new();
        module.walk(&mut |op| {
            lines.extend(
                op.results
                    .iter()
                    .filter(|_| !op.operands.is_empty() || op.dialect() != "arith")
                    .map(|&result| (result, op.loc.line)),
            )
        });
        module.walk(&mut |op| {
            handed.extend(
                op.operands.iter().filter(|operand| lines.get(operand).is_some_and(|&line| line != op.loc.line)),
            )
        });
        let mut places = HashMap::new();
        let module = instrument(module, |module, value| {
            let Some((value, width)) = value
                .filter(|value| handed.contains(value))
                .and_then(|value| Some((value, module.type_of(value).width()?)))
            else {
                return Vec::new();
            };
            // An `index` may have become either width.
            places.insert(value.index(), (lines[&value], width.min(32)));
            let mut probe = Op::new(PROBE).with_operands(&[value]);
            probe.attributes.set("id", Attr::i64(value.index() as i64));
            vec![probe]
        });
        Self { module, places }
    }

    /// The first value of a thread in the right run that its line does not give in the wrong one: the line, that
    /// value, and the last that the line does give.
    pub fn first_loss<'r>(
        &self,
        right: &'r Observation,
        after: &Self,
        wrong: &'r Observation,
    ) -> Option<(u32, &'r Datum, &'r Datum)> {
        let mut given = HashMap::<_, Vec<&Datum>>::new();
        for probe in wrong.details.probes.iter().filter(|probe| probe.thread.is_some()) {
            given.entry((probe.thread, after.places.get(&probe.id)?)).or_default().extend(&probe.value);
        }
        let mut turns = HashMap::new();
        right.details.probes.iter().find_map(|probe| {
            let place = self.places.get(&probe.id)?;
            let expected = probe.value.as_ref()?;
            let actual = given.get(&(probe.thread, place))?;
            let turn = turns.entry((probe.thread, probe.id)).or_insert(0);
            *turn += 1;
            // A run that has stopped may not have got as far.
            let is_lost =
                !actual.iter().any(|actual| expected.allows(actual)) && (wrong.has_returned() || *turn <= actual.len());
            is_lost.then_some((place.0, expected, *actual.get(*turn - 1).or(actual.last())?))
        })
    }
}

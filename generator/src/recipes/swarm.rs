//! Swarm testing: each program draws from only a few groups of recipes, so that the ops of those meet each other often.

use crate::Config;
use crate::builder::Builder;
use Group::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    Always,
    Arithmetic,
    Memrefs,
    Tensors,
    Loops,
    Branches,
    Parallel,
    Hazards,
    Affine,
    Vectors,
    Linalg,
    Math,
    Tosa,
    Complex,
    ByteFloats,
    /// The program comes with a schedule in the `transform` dialect.
    Schedule,
    Llvm,
    Scalable,
    Sparse,
    Async,
    /// The globals of `ml_program`.
    Globals,
    Shapes,
    Quant,
    Spirv,
    /// Buffers of integers that a test pass packs into words.
    Packed,
    /// Integers that a pass emulates with pairs of words.
    Wide,
    /// Barriers, and the memory that threads share.
    Sharing,
    Subgroups,
    /// The ops of one vendor.
    Nvidia,
    Amd,
    /// Ops on views that only the targets of LLVM convert.
    Descriptors,
}

/// A program that is built around a dialect always has the first of its groups, and each other one half of the time.
const DIALECTS: &[(&str, &[Group])] = &[
    ("affine", &[Affine, Memrefs]),
    ("arith", &[Arithmetic, Hazards, ByteFloats]),
    ("async", &[Async, Memrefs, Loops, Parallel]),
    ("cf", &[Branches, Loops]),
    ("complex", &[Complex]),
    ("index", &[Arithmetic]),
    ("linalg", &[Linalg]),
    ("llvm", &[Llvm, Loops, Parallel]),
    ("math", &[Math]),
    ("memref", &[Memrefs]),
    ("ml_program", &[Globals, Loops, Branches]),
    ("quant", &[Quant]),
    ("scalable-vector", &[Scalable]),
    ("scf", &[Loops, Branches, Parallel, Hazards]),
    ("shape", &[Shapes]),
    ("sparse_tensor", &[Sparse]),
    ("spirv", &[Spirv]),
    ("tensor", &[Tensors]),
    ("tosa", &[Tosa]),
    ("transform", &[Schedule]),
    ("vector", &[Vectors]),
];

/// A program has at most one of these. Each comes with how many programs in 256 have it, which makes a fifth in all.
/// Sparse kernels lower to the most code by far.
const RARE: [(Group, usize); 10] = [
    (Llvm, 14),
    (Scalable, 9),
    (Sparse, 4),
    (Async, 5),
    (Globals, 4),
    (Shapes, 4),
    (Quant, 2),
    (Packed, 3),
    (Wide, 2),
    (Spirv, 3),
];

/// Groups that are drawn independently of each other, each with the percentage of programs that have it.
const COMMON: [(Group, usize); 6] =
    [(Loops, 75), (Branches, 50), (Parallel, 20), (Hazards, 60), (Complex, 3), (ByteFloats, 3)];

fn is_rare(group: Group) -> bool {
    RARE.iter().any(|&(rare, _)| rare == group)
}

/// The dialects that programs can be built around.
pub fn dialects() -> impl Iterator<Item = &'static str> {
    DIALECTS.iter().map(|row| row.0)
}

impl Builder<'_> {
    /// Draws the groups of a program for the CPU, from those of the wanted dialects if there are any.
    pub(super) fn draw_swarm(&mut self, config: &Config) {
        let mut groups = if config.dialects.is_empty() { self.any_groups() } else { self.groups_of(&config.dialects) };
        groups.retain(|&group| group != Packed || (config.aim.is_empty() && config.offer.packs_elements()));
        self.make_room_for_rare(&mut groups);
        groups.retain(|&group| match group {
            Schedule => config.aim.is_empty() && config.offer.interprets_schedules(),
            ByteFloats => !self.lacking.has("arith.extf", crate::Lacking::FROM_EIGHT_BITS),
            _ => true,
        });
        groups.push(Always);
        self.draw_weights(&groups);
        self.deallocates = self.one_in(3);
        self.has_schedule = groups.contains(&Schedule);
        self.palette = self.draw_palette();
    }

    fn any_groups(&mut self) -> Vec<Group> {
        let rare = self.any_rare();
        // Many programs have only `linalg` and a schedule, since there are some eighty named ops and thirty transform
        // steps, and MLIR has code for each pair of them.
        if self.one_in(8) && rare.is_none() {
            self.tensors = !self.one_in(5);
            self.memrefs = !self.tensors;
            return vec![Linalg, Schedule];
        }
        (self.memrefs, self.tensors) =
            self.one_of(&[(true, false), (false, true), (true, false), (false, true), (true, true), (false, false)]);
        let arithmetic = !(self.memrefs || self.tensors) || self.one_in(2);
        let wanted = [(Memrefs, self.memrefs), (Tensors, self.tensors), (Arithmetic, arithmetic)];
        let mut groups: Vec<Group> = wanted.into_iter().filter_map(|(group, wanted)| wanted.then_some(group)).collect();
        for (group, percent) in COMMON {
            if self.below(256) * 100 < percent * 256 {
                groups.push(group);
            }
        }
        // A program mostly has one of the larger dialects or none, so that its few passes suit it.
        if let Some(&larger) = [Affine, Affine, Vectors, Vectors, Linalg, Linalg, Math].get(self.below(12)) {
            groups.push(larger);
        }
        if self.one_in(8) {
            groups.push(self.one_of(&[Affine, Vectors, Linalg, Math]));
        }
        if self.tensors && self.one_in(5) {
            groups.push(Tosa);
        }
        let has_much_to_schedule = groups.contains(&Linalg) || groups.contains(&Vectors);
        if self.one_in(if has_much_to_schedule { 3 } else { 16 }) {
            groups.push(Schedule);
        }
        groups.extend(rare);
        groups
    }

    /// One of [`RARE`], or mostly none. It takes a high draw to get one, since every draw is 0 once the bytes run out.
    fn any_rare(&mut self) -> Option<Group> {
        let mut ticket = 255 - self.below(256);
        for (group, share) in RARE {
            match ticket.checked_sub(share) {
                Some(rest) => ticket = rest,
                None => return Some(group),
            }
        }
        None
    }

    /// Keeps one of the rare groups, if there are any, and leaves out what cannot be lowered along with it.
    fn make_room_for_rare(&mut self, groups: &mut Vec<Group>) {
        let candidates: Vec<Group> = groups.iter().copied().filter(|&group| is_rare(group)).collect();
        if candidates.is_empty() {
            return;
        }
        let rare = self.one_of(&candidates);
        groups.retain(|&group| group == rare || !is_rare(group));
        match rare {
            // The sparsifier bufferizes the whole program, with options that suit its own code.
            Sparse => {
                groups.retain(|group| matches!(group, Sparse | Arithmetic));
                (self.tensors, self.memrefs) = (true, false);
            }
            // Bufferization does not follow tensors into a task.
            Async => {
                groups.retain(|group| !matches!(group, Tensors | Tosa | Linalg | Vectors | Schedule));
                self.tensors = false;
            }
            // An emulation refuses a program with any op that it does not know on the types that it converts.
            Packed | Wide => {
                *groups = vec![rare];
                (self.tensors, self.memrefs) = (false, false);
            }
            Globals | Shapes | Quant => {
                groups.retain(|&group| group != Schedule);
                self.tensors = true;
            }
            _ => {}
        }
    }

    /// The groups of one of the dialects, and those of each other one half of the time.
    fn groups_of(&mut self, dialects: &[String]) -> Vec<Group> {
        let sure = self.one_of(dialects);
        let mut groups = Vec::new();
        for (name, own) in DIALECTS.iter().filter(|row| dialects.iter().any(|name| name == row.0)) {
            if *name == sure || self.one_in(2) {
                groups.push(own[0]);
                for &group in &own[1..] {
                    if self.one_in(2) {
                        groups.push(group);
                    }
                }
            }
        }
        // A schedule needs ops to work on.
        if groups == [Schedule] {
            groups.push(self.one_of(&[Linalg, Linalg, Vectors, Vectors, Tensors, Memrefs, Affine]));
            groups.push(Loops);
        }
        let has = |wanted: &[Group]| wanted.iter().any(|group| groups.contains(group));
        self.tensors = has(&[Tensors, Tosa]) || (has(&[Linalg, Vectors]) && self.one_in(2));
        self.memrefs = has(&[Memrefs]) || (has(&[Linalg, Vectors]) && !self.tensors);
        groups
    }
}

//! The default families, and their grids with typed values filled in.

use std::collections::HashSet;

use nestcv_core::catalog::{Competes, Family, Settings, Shape};
use nestcv_core::{Learner, Result};
use nestcv_learners::FAMILIES;
use nestcv_nested::{Note, NoteKind};

use super::syntax::Line;

/// The families that suit the table, and a note on those that were left out.
pub(super) fn families(shape: &Shape) -> (Vec<&'static Family>, Option<Note>) {
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for &family in FAMILIES.iter().filter(|family| family.tasks.contains(&shape.task)) {
        match (family.competes)(shape) {
            Competes::Yes => kept.push(family),
            Competes::NotHere(reason) => left_out.push(format!("{}, as {reason}", family.name)),
            Competes::OnRequest => {}
        }
    }
    if left_out.is_empty() {
        return (kept, None);
    }
    let message = format!("Left out of the default families: {}.", left_out.join("; "));
    (kept, Some(Note::new(NoteKind::FamiliesLeftOut, message)))
}

/// What `expand` makes of a typed line, filled in from the defaults if it lacks the family's first
/// parameter.
pub(super) fn filled_in(
    family: &Family,
    typed: &Line,
    shape: &Shape,
    expand: impl Fn(&Line) -> Result<Vec<Settings>>,
) -> Result<Vec<Settings>> {
    if typed.axes.contains_key(family.params[0].name) {
        return expand(typed);
    }
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for grid in (family.default_grids)(shape) {
        let mut line = Line::parse(&grid.text, family.params)?;
        line.axes.extend(typed.axes.clone());
        let settings: Vec<Settings> = expand(&line)?.into_iter().filter(grid.is_for).collect();
        let learners = family.candidates(&settings)?;
        for (settings, learner) in settings.into_iter().zip(learners) {
            // A typed value can make a default pointless, as a linear kernel does gamma.
            if seen.insert(learner.describe().to_string()) {
                all.push(settings);
            }
        }
    }
    Ok(all)
}

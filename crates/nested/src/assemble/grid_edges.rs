//! Finds the parameters whose best value may lie beyond those that were tried.

use nestcv_core::Value;
use nestcv_metrics::Direction;
use nestcv_search::{Search, Trial, at_least};

use crate::results::{Findings, GridAxis, GridPoint, Note, NoteKind};
use crate::text::short;

/// The lowest or highest value of a parameter, where the grid could be extended.
struct Edge<'a> {
    name: &'a str,
    value: &'a Value,
    is_upper: bool,
    /// The candidates that have this value, and those that have another on the same axis.
    on_edge: Vec<usize>,
    inside: Vec<usize>,
}

/// A note for each edge that wins the final search, or that of most outer folds.
pub(super) fn notes(search: &Search, findings: &Findings) -> Vec<Note> {
    let mut notes = Vec::new();
    for (family, members) in search.families() {
        let axes = GridAxis::all(members.iter().map(|&member| &findings.candidates[member]));
        for axis in axes.into_iter().filter(GridAxis::is_numeric).map(GridAxis::sorted) {
            for is_upper in [false, true] {
                if let Some(edge) = Edge::of(&axis, is_upper, members, search) {
                    notes.extend(edge.note(family, findings));
                }
            }
        }
    }
    notes
}

impl<'a> Edge<'a> {
    /// One end of a sorted axis, unless the parameter can go no further.
    fn of(axis: &GridAxis<'a>, is_upper: bool, members: &[usize], search: &Search) -> Option<Self> {
        let (end, rest) =
            if is_upper { axis.points.split_last()? } else { axis.points.split_first()? };
        let candidates = |point: &GridPoint| -> Vec<usize> {
            point.positions.iter().map(|&position| members[position]).collect()
        };
        let on_edge = candidates(end);
        let params = search.space().params(on_edge[0]);
        let range = &params.iter().find(|param| param.name == axis.name)?.range;
        let number = end.value.number()?;
        let has_room = if is_upper { number < *range.end() } else { number > *range.start() };
        let inside = rest.iter().flat_map(candidates).collect();
        has_room.then_some(Self { name: axis.name, value: end.value, is_upper, on_edge, inside })
    }

    /// An edge that only ties with the inside is a plateau, with nothing beyond it.
    fn wins(&self, trials: &[Trial], chosen: usize, direction: Direction) -> bool {
        if !self.on_edge.contains(&chosen) && !self.inside.contains(&chosen) {
            return false;
        }
        let best = |candidates: &[usize]| {
            let means = candidates.iter().filter_map(|&index| trials[index].mean());
            means.reduce(|a, b| if at_least(direction, a, b) { a } else { b })
        };
        match (best(&self.inside), best(&self.on_edge)) {
            (Some(inside), Some(edge)) => !at_least(direction, inside, edge),
            _ => false,
        }
    }

    fn note(&self, family: &str, findings: &Findings) -> Option<Note> {
        let Findings { flat, folds, .. } = findings;
        let direction = findings.tuned_metric().direction;
        let wins = |trials, chosen| self.wins(trials, chosen, direction);
        let folds_won = folds.iter().filter(|fold| wins(&fold.trials, fold.candidate)).count();
        let place = if wins(&flat.trials, flat.candidate) {
            "on all rows".into()
        } else if 2 * folds_won > folds.len() {
            format!("in {folds_won} of {} outer folds", folds.len())
        } else {
            return None;
        };
        let (end, way) = if self.is_upper { ("highest", "higher") } else { ("lowest", "lower") };
        let (name, value) = (self.name, short(self.value));
        let message = format!(
            "The best {family} {name} {place} is {value}, the {end} tried. \
             Extend the grid to {way} values."
        );
        Some(Note::new(NoteKind::GridEdge, message))
    }
}

//! Finds the parameters whose best value may lie beyond those that were tried.

use nestcv_core::Value;
use nestcv_metrics::Direction;
use nestcv_search::{Search, Trial};

use crate::results::{Findings, GridAxis, GridPoint, Note, NoteKind};
use crate::text::short;

/// One more step must promise to improve the score by this share of it.
const WORTHWHILE_GAIN: f64 = 0.01;

/// The lowest or highest value of a parameter, where the grid could be extended.
struct Edge<'a> {
    name: &'a str,
    value: &'a Value,
    is_upper: bool,
    /// The candidates at each value of the axis, from this end inwards.
    candidates: Vec<Vec<usize>>,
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
        let mut points: Vec<&GridPoint> = axis.points.iter().collect();
        if is_upper {
            points.reverse();
        }
        let at = |point: &&GridPoint| point.positions.iter().map(|&it| members[it]).collect();
        let (end, candidates): (_, Vec<Vec<usize>>) =
            (*points.first()?, points.iter().map(at).collect());
        let params = search.space().params(candidates[0][0]);
        let range = &params.iter().find(|param| param.name == axis.name)?.range;
        let number = end.value.factor()?;
        let has_room = if is_upper { number < *range.end() } else { number > *range.start() };
        has_room.then_some(Self { name: axis.name, value: end.value, is_upper, candidates })
    }

    /// Whether the score is best at this edge, and still rising by enough to matter.
    fn wins(&self, trials: &[Trial], chosen: usize, direction: Direction) -> bool {
        if !self.candidates.iter().any(|at_value| at_value.contains(&chosen)) {
            return false;
        }
        let best = |at_value: &Vec<usize>| {
            let means = at_value.iter().filter_map(|&index| trials[index].mean());
            means.map(|mean| direction.orient(mean)).reduce(f64::max)
        };
        let Some(edge) = best(&self.candidates[0]) else { return false };
        let inside: Vec<f64> = self.candidates[1..].iter().filter_map(best).collect();
        let Some(best_inside) = inside.iter().copied().reduce(f64::max) else { return false };
        let last_gain = edge - best_inside;
        // The next gain is guessed from how the last two fell off. With one only, at a quarter.
        let falling_off = match inside[..] {
            [next, after, ..] if next > after => (last_gain / (next - after)).min(1.0),
            _ => 0.25,
        };
        last_gain > 0.0 && last_gain * falling_off > WORTHWHILE_GAIN * edge.abs()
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

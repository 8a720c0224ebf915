//! Writes the outline of a plan.

use nestcv_core::{Dataset, Result, Split, count};

use super::defaults::Loops;
use super::scoring::Tuning;
use super::settings::Settings;
use super::splitting::{INNER_FOLDS, OUTER_FOLDS};
use crate::results::{DataSummary, Design, Note, NoteKind, Outline, TunedMetric};
use crate::statistics::count_distinct;

/// The most splits and rows in [`Design::picture`].
const PICTURE_LINES: usize = 20;
const PICTURE_WIDTH: usize = 200;

/// The outline, but for its number of fits, which the jobs add up.
pub(super) fn outline(
    settings: &Settings,
    data: &Dataset,
    loops: &Loops,
    tuning: &Tuning,
) -> Result<Outline> {
    let is_separate = tuning.metric.name() != loops.headline().name();
    let tested = loops.splits.iter().flat_map(|split| &split.test);
    let design = Design {
        outer: loops.outer.describe(data.rows()),
        inner: loops.inner.describe(data.rows()),
        outer_splits: loops.splits.len(),
        inner_splits: loops.inner_splits.on_all_rows,
        untested_rows: data.nrows() - count_distinct(tested.copied()),
        metrics: loops.metrics.iter().map(|metric| metric.name().into()).collect(),
        tuned: is_separate.then(|| TunedMetric::of(&tuning.metric, data.target())),
        selection: settings.selection,
        threshold: settings.threshold,
        horizon: settings.horizon,
        interval: settings.interval,
        level: settings.level,
        permutations: settings.permutations,
        seed: settings.splitting.seed,
        fits: 0,
        picture: picture(data, &loops.splits),
        test_periods: loops.splits.iter().map_while(|split| test_period(data, split)).collect(),
        draws: Some(settings.space.draws()).filter(|&draws| draws > 0),
    };
    let mut notes = notes(settings, loops, &design);
    notes.extend(loops.metric_note.iter().chain(&tuning.note).cloned());
    let mut summary = DataSummary::of(data);
    if settings.splitting.groups_are_copies {
        summary.groups = None;
    }
    Ok(Outline {
        data: summary,
        notes,
        candidates: settings.space.candidates(data.target())?,
        design,
    })
}

fn notes(settings: &Settings, loops: &Loops, design: &Design) -> Vec<Note> {
    let mut notes = settings.notes.clone();
    let splitting = &settings.splitting;
    if loops.outer_folds < splitting.outer_folds.unwrap_or(OUTER_FOLDS)
        || loops.inner_folds < splitting.inner_folds.unwrap_or(INNER_FOLDS)
    {
        let (outer, inner) = (design.outer_splits / splitting.repeats, design.inner_splits);
        let message =
            format!("The data allows fewer folds than usual: {outer} outer and {inner} inner.");
        notes.push(Note::new(NoteKind::FewerFolds, message));
    }
    if design.untested_rows > 0 {
        let rows = count(design.untested_rows, "row");
        notes.push(Note::new(NoteKind::UntestedRows, format!("These splits never test {rows}.")));
    }
    notes
}

fn test_period(data: &Dataset, split: &Split) -> Option<[String; 2]> {
    let times = data.rows().times()?;
    let first = split.test.iter().min_by_key(|&&row| times[row])?;
    let last = split.test.iter().max_by_key(|&&row| times[row])?;
    Some([data.time_label(*first)?.into(), data.time_label(*last)?.into()])
}

/// Rows that are tested together are put side by side. In the table's own order, evenly spaced
/// rows could all belong to one fold, as they do when folds are numbered in rotation.
fn picture(data: &Dataset, splits: &[Split]) -> Vec<String> {
    let (rows, width) = (data.nrows(), data.nrows().min(PICTURE_WIDTH));
    let mut first_tested_in = vec![splits.len(); rows];
    for (index, split) in splits.iter().enumerate().rev() {
        for &row in &split.test {
            first_tested_in[row] = index;
        }
    }
    // By time, then by split, then by group.
    let mut order: Vec<usize> = (0..rows).collect();
    let keys = [data.rows().groups(), Some(&first_tested_in), data.rows().times()];
    for ranks in keys.into_iter().flatten() {
        order = sorted_by_rank(&order, ranks);
    }
    let line = |split: &Split| {
        let mut marks = vec![b' '; rows];
        split.train.iter().for_each(|&row| marks[row] = b'-');
        split.test.iter().for_each(|&row| marks[row] = b'#');
        let mut line: Vec<u8> = (0..width).map(|it| marks[order[it * rows / width]]).collect();
        // A test set of a few rows can fall between those that are shown.
        if !line.contains(&b'#')
            && let Some(first) = order.iter().position(|&row| marks[row] == b'#')
        {
            line[first * width / rows] = b'#';
        }
        line.into_iter().map(char::from).collect()
    };
    splits.iter().take(PICTURE_LINES).map(line).collect()
}

/// A counting sort. Rows of equal rank keep their order.
fn sorted_by_rank(rows: &[usize], ranks: &[usize]) -> Vec<usize> {
    let mut next_place = vec![0; ranks.iter().max().map_or(0, |last| last + 2)];
    for &rank in ranks {
        next_place[rank + 1] += 1;
    }
    for rank in 1..next_place.len() {
        next_place[rank] += next_place[rank - 1];
    }
    let mut sorted = vec![0; rows.len()];
    for &row in rows {
        sorted[next_place[ranks[row]]] = row;
        next_place[ranks[row]] += 1;
    }
    sorted
}

//! Writes the outline of a plan.

use nestcv_core::{Dataset, Result, Split, count};
use nestcv_search::spread_rows;

use super::defaults::Loops;
use super::scoring::Tuning;
use super::settings::Settings;
use super::splitting::{INNER_FOLDS, OUTER_FOLDS};
use crate::results::{DataSummary, Design, Note, NoteKind, Outline, TunedMetric};
use crate::statistics::count_distinct;

/// The most splits and rows in [`Design::picture`].
const PICTURE_LINES: usize = 20;
const PICTURE_WIDTH: usize = 200;

/// A longer table is drawn from a sample of this size, which is right to about a character.
const SAMPLE_ROWS: usize = 1 << 15;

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
    let mut first_tested_in = vec![splits.len(); data.nrows()];
    for (index, split) in splits.iter().enumerate().rev() {
        for &row in &split.test {
            first_tested_in[row] = index;
        }
    }
    let splits = &splits[..splits.len().min(PICTURE_LINES)];
    // By time, then by split, then by group.
    let mut order = sample(data.nrows(), splits);
    let keys = [data.rows().groups(), Some(&first_tested_in), data.rows().times()];
    for ranks in keys.into_iter().flatten() {
        order = sorted_by_rank(&order, ranks);
    }
    let (rows, width) = (order.len(), order.len().min(PICTURE_WIDTH));
    let line = |split: &Split| {
        let mut marks = vec![b' '; data.nrows()];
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
    splits.iter().map(line).collect()
}

/// All of so many `rows`, or a sample that has a test row of each split. They are in order.
fn sample(rows: usize, splits: &[Split]) -> Vec<usize> {
    let mut sample = spread_rows(rows, SAMPLE_ROWS);
    sample.extend(splits.iter().map(|split| split.test[0]));
    sample.sort_unstable();
    sample.dedup();
    sample
}

/// A counting sort. Rows of equal rank keep their order.
fn sorted_by_rank(rows: &[usize], ranks: &[usize]) -> Vec<usize> {
    let mut next_place = vec![0; ranks.iter().max().map_or(0, |last| last + 2)];
    for &row in rows {
        next_place[ranks[row] + 1] += 1;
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

#[test]
fn a_long_table_is_drawn_to_scale_with_even_its_smallest_test_set() {
    let rows = 4 * SAMPLE_ROWS;
    let data = Dataset::regression(ndarray::Array2::zeros((rows, 1)), vec![0.0; rows]).unwrap();
    let testing = |is_tested: fn(&usize) -> bool| {
        let (test, train) = (0..rows).partition(is_tested);
        Split::new(train, test)
    };
    let lines = picture(&data, &[testing(|row| row % 4 == 0), testing(|&row| row == 77_777)]);
    let tested: Vec<usize> = lines.iter().map(|line| line.matches('#').count()).collect();
    assert!(tested[0].abs_diff(PICTURE_WIDTH / 4) <= 1 && tested[1] == 1, "{lines:?}");
}

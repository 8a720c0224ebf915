//! The audit: measures whether a table would make the score too good. `docs/audit.md` has the
//! rules, and `cargo xtask study audit` measures their misses and false alarms.

mod association;
mod censoring;
mod close_rows;
mod copies;
mod equal_rows;
mod evidence;
mod finding;
mod follow_up_findings;
mod giveaways;
mod other_outcomes;
mod outcome_names;
mod outcomes;
mod parts;
mod points;
mod probe;
mod regions;
mod runs;
mod subjects;
mod values;

use ndarray::{Array2, aview1};
use nestcv_core::{Dataset, Error, Features, Result, Split, count};
use rayon::prelude::*;

use self::copies::{Copies, linked};
use self::evidence::Evidence;
pub use self::finding::Wording;
use self::finding::{Finding, Kind};
use self::parts::View;
use self::subjects::{SubjectRule, Suspect};
use self::values::ByValue;
use crate::results::{Note, NoteKind};

/// The probe is run on this many columns at the most, the likeliest first.
const MOST_PROBES: usize = 8;

/// Parted copies are a caution, and copies in other groups a refusal, from this share of the rows.
/// Below it they can lift an accuracy by a fortieth at the most.
const MANY_COPIES: f64 = 0.05;

/// The most cells of a sparse table that are filled in for the audit, which takes 32 MB.
const MOST_FILLED_CELLS: usize = 1 << 22;

pub(crate) struct Audit<'a> {
    evidence: Evidence<'a>,
    measurements: Vec<usize>,
    copies: Copies,
    /// The same number for rows that are not separate evidence: those of a group, or exact copies.
    units: Vec<usize>,
}

impl<'a> Audit<'a> {
    /// What is audited of `data`: all of it or, of a large sparse table, a hash of each row, which
    /// shows only which rows are copies.
    pub(crate) fn table(data: &Dataset) -> Result<Dataset> {
        let features = data.features();
        if !features.is_sparse() || data.nrows() * data.ncols() <= MOST_FILLED_CELLS {
            return Ok(data.clone());
        }
        let hashes = features.row_hashes();
        let cells = Array2::from_shape_fn((data.nrows(), 1), |(row, _)| hashes[row] as f64);
        data.with_features(Features::new(cells)?.with_names(["row hash"])?)
    }

    pub(crate) fn new(data: &'a Dataset) -> Self {
        let evidence = Evidence::new(data);
        let measurements = evidence.measurements();
        let copies = Copies::find(&evidence, &measurements);
        let units = match data.rows().groups() {
            Some(groups) => groups.to_vec(),
            None => linked(data.nrows(), copies.exact.iter().copied()),
        };
        Self { evidence, measurements, copies, units }
    }

    /// Each row's original, if some rows are copies and no groups were declared.
    pub(crate) fn originals(&self) -> Option<Vec<usize>> {
        let data = self.evidence.data;
        let can_tie = data.ties_repeats()
            && data.rows().groups().is_none()
            && self.copies.pairs().next().is_some();
        can_tie.then(|| linked(data.nrows(), self.copies.pairs()))
    }

    /// The refusal of a time to an event that is not declared as one. It needs no splits, and is
    /// often why none can be made: in order of follow-up time, the first rows all had the event.
    pub(crate) fn undeclared_censoring(&self) -> Option<Error> {
        let mut findings = censoring::judge(&self.evidence);
        findings.retain(|finding| finding.is_clear);
        (!findings.is_empty()).then(|| finding::refusal(&findings))
    }

    /// Refuses these outer splits if they clearly leak, and otherwise gives what to note about them.
    /// `are_tied` says whether they were made from the [`originals`](Self::originals).
    pub(crate) fn judge(
        &self,
        splits: &[Split],
        are_tied: bool,
        wording: Wording,
    ) -> Result<Vec<Note>> {
        let mut findings = censoring::judge(&self.evidence);
        let views = View::all(self.evidence.data);
        let on_parts = views.iter().flat_map(|view| self.on_part(view));
        let on_outcomes = on_parts.chain(other_outcomes::judge(&self.evidence));
        for finding in on_outcomes.chain(self.on_columns(&splits[0], are_tied)) {
            if !findings.iter().any(|known| known.covers(&finding)) {
                findings.push(finding);
            }
        }
        let mut notes = Vec::new();
        findings.extend(self.on_copies(splits, &mut notes));
        let names_subjects = findings.iter().any(|found| matches!(found.kind, Kind::Subjects(_)));
        if let Some(clusters) = self.copies.clusters.as_ref().filter(|_| !names_subjects) {
            let first_rows = linked(self.units.len(), clusters.pairs.iter().copied());
            if 10 * parted_rows(splits, &first_rows) >= clusters.pairs.len() {
                findings.push(Finding { kind: Kind::Clusters(clusters.clone()), is_clear: false });
            }
        }
        if findings.is_empty() && self.shuffles(splits) {
            findings.extend(runs::judge(&self.evidence, &self.measurements, &self.units));
        }
        findings.sort_by_key(|finding| !finding.is_clear);
        if findings.first().is_some_and(|finding| finding.is_clear) {
            return Err(finding::refusal(&findings));
        }
        Ok(finding::cautions(&findings, wording).into_iter().chain(notes).collect())
    }

    /// Whether the splits scatter single rows, and the user has said nothing about their structure.
    fn shuffles(&self, splits: &[Split]) -> bool {
        let (data, test) = (self.evidence.data, &splits[0].test);
        let successive = test.windows(2).filter(|pair| pair[0] + 1 == pair[1]).count();
        let is_declared = data.rows().groups().is_some() || data.rows().times().is_some();
        !is_declared
            && data.kept().is_empty()
            && self.copies.near.is_empty()
            && 5 * successive < 3 * test.len()
    }

    fn on_columns(&self, split: &Split, are_tied: bool) -> Vec<Finding> {
        let (data, x) = (self.evidence.data, self.evidence.x());
        let differs = |&&(one, other): &&(usize, usize)| !self.evidence.outcomes.agree(one, other);
        let units_are_replicates = data.rows().groups().is_none()
            && 2 * self.copies.exact.iter().filter(differs).count() > self.copies.exact.len();
        let rule =
            SubjectRule { evidence: &self.evidence, units: &self.units, units_are_replicates };
        let features = (0..x.ncols()).into_par_iter();
        let mut screened: Vec<_> = features.filter_map(|j| Self::screen(j, &rule)).collect();
        for column in data.left_out() {
            let cells = aview1(&column.cells);
            let by_value = ByValue::sampled(cells, &self.evidence.shuffled);
            if let Some(mut suspect) = rule.screen(&column.name, None, cells, by_value) {
                suspect.is_dropped = column.is_dropped;
                screened.push((Some(suspect), None));
            }
        }

        // A column's other finding stands only if it does not turn out to hold subjects.
        let excess = |suspect: &Option<Suspect>| suspect.as_ref().map_or(0.0, |it| it.excess);
        screened.sort_by(|a, b| excess(&b.0).total_cmp(&excess(&a.0)));
        let mut findings = Vec::new();
        for (place, (suspect, giveaway)) in screened.into_iter().enumerate() {
            let is_settled = giveaway.as_ref().is_some_and(|finding| finding.is_clear);
            let Some(suspect) = suspect.filter(|_| !is_settled) else {
                findings.extend(giveaway);
                continue;
            };
            // Ties may happen to keep plain subjects whole, but they are no stand-in for groups.
            let is_plain = are_tied && suspect.is_pure && !suspect.is_dropped;
            if let Some(copy) = rule.as_copy(&suspect) {
                findings.push(copy);
            } else if !is_plain && !suspect.is_parted_by(split) {
                // Only the order of the values can still tell a model anything.
                findings.extend(giveaway.filter(|_| suspect.is_smooth));
            } else if place < MOST_PROBES {
                findings.extend(rule.judge(&suspect, &self.measurements).or(giveaway));
            } else {
                findings.extend(giveaway);
            }
        }
        if x.ncols() == 1 {
            // With nothing else to predict from, the user has plainly chosen this column.
            for finding in &mut findings {
                finding.is_clear &= matches!(finding.kind, Kind::Subjects(_));
            }
        }
        if data.rows().times().is_some() {
            // Forward splits are meant to predict the future of subjects that were trained on.
            findings.retain(|found| !matches!(&found.kind, Kind::Subjects(it) if !it.is_pure));
        }
        finding::without_echoes(findings)
    }

    /// The features that give away one part of a time to an event.
    fn on_part(&self, view: &View) -> Vec<Finding> {
        let evidence = Evidence::new(&view.data);
        let units: Vec<usize> = view.rows.iter().map(|&row| self.units[row]).collect();
        let rule = SubjectRule { evidence: &evidence, units: &units, units_are_replicates: false };
        let judge = |j: usize| {
            let (suspect, giveaway) = Self::screen(j, &rule)?;
            view.restated(suspect.and_then(|suspect| rule.as_copy(&suspect)).or(giveaway)?)
        };
        (0..evidence.x().ncols()).into_par_iter().filter_map(judge).collect()
    }

    /// What a quick pass over one feature shows, if anything.
    fn screen(j: usize, rule: &SubjectRule) -> Option<(Option<Suspect>, Option<Finding>)> {
        let evidence = rule.evidence;
        let (name, cells) = (&evidence.column(j).name, evidence.cells(j));
        if evidence.is_vouched(j) {
            return None;
        }
        let is_discrete = evidence.is_discrete(j);
        let likeness = |by_value: &ByValue| giveaways::likeness(evidence, j, by_value).value();
        if !is_discrete && likeness(&ByValue::new(cells, &evidence.peek)) < 0.6 {
            return None;
        }
        let glance = ByValue::new(cells, &evidence.glance);
        let may_be_subjects = is_discrete && (glance.values() >= 4 || !glance.missing.is_empty());
        if !may_be_subjects && likeness(&glance) < if is_discrete { 0.6 } else { 0.8 } {
            return None;
        }
        let by_value = ByValue::sampled(cells, &evidence.shuffled);
        // The rows of one unit agree with each other anyway, so a finding must stand without them.
        let giveaway = giveaways::judge(evidence, j, &by_value).and_then(|_| {
            giveaways::judge(evidence, j, &by_value.without_repeats(cells, rule.units))
        });
        let suspect = rule.screen(name, Some(j), cells, by_value);
        (suspect.is_some() || giveaway.is_some()).then_some((suspect, giveaway))
    }

    /// Says what became of the copies.
    fn on_copies(&self, splits: &[Split], notes: &mut Vec<Note>) -> Option<Finding> {
        let Evidence { data, outcomes, .. } = &self.evidence;
        let mut pairs: Vec<_> = self.copies.pairs().collect();
        let has_groups = data.rows().groups().is_some();
        if has_groups {
            // Groups that met the same conditions have equal features, but not equal targets.
            pairs.retain(|&(one, other)| self.units[one] != self.units[other]);
            if outcomes.likeness(pairs.iter().copied()).value() < 0.7 {
                return None;
            }
        }
        if pairs.is_empty() {
            return None;
        }
        let originals = linked(data.nrows(), pairs);
        let noun = if self.copies.near.is_empty() { "repeated row" } else { "nearly repeated row" };
        let (parted, repeated) = (parted_rows(splits, &originals), repeated_rows(&originals));
        if parted == 0 {
            let verb = if repeated == 1 {
                "was kept with its original"
            } else {
                "were kept with their originals"
            };
            notes.push(Note::new(
                NoteKind::RepeatedRows,
                format!("{} {verb}.", count(repeated, noun)),
            ));
            return None;
        }
        if (repeated as f64) < MANY_COPIES * data.nrows() as f64 {
            let message = format!(
                "The table has {}, and {} had a copy among the training rows. So few can lift the \
                 score only a little.",
                count(repeated, noun),
                count(parted, "test row"),
            );
            notes.push(Note::new(NoteKind::RepeatedRows, message));
            return None;
        }
        let kind = Kind::PartedCopies { test_rows: parted, are_in_other_groups: has_groups };
        Some(Finding { kind, is_clear: has_groups })
    }
}

fn repeated_rows(originals: &[usize]) -> usize {
    originals.iter().enumerate().filter(|&(row, &original)| row != original).count()
}

/// The number of rows that some split tests while it trains on a row with the same original.
fn parted_rows(splits: &[Split], originals: &[usize]) -> usize {
    let mut is_parted = vec![false; originals.len()];
    for split in splits {
        let mut is_trained = vec![false; originals.len()];
        for &row in &split.train {
            is_trained[originals[row]] = true;
        }
        for &row in &split.test {
            is_parted[row] |= is_trained[originals[row]];
        }
    }
    is_parted.into_iter().filter(|&is_parted| is_parted).count()
}

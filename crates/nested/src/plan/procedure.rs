use nestcv_core::{Dataset, Error, Result, RunSetting, Subgroups};
use nestcv_metrics::Metric;
use nestcv_search::Search;

use super::covariates::{self, Alone};
use super::defaults::Loops;
use super::scoring::Tuning;
use super::settings::Settings;
use super::thirds::ThirdSearches;
use super::{bates, describe};
use crate::audit::{Audit, Wording};
use crate::explain::{Shuffles, Shuffling};
use crate::results::{IntervalMethod, Note, NoteKind, Outline};
use crate::risks::check_horizon;
use crate::statistics::bates::Bates;
use crate::statistics::{Evidence, Measured, Permuter, Uncertainty};
use crate::subgroups;

/// All that the jobs need: the data, and the settings once they are settled and checked.
pub(crate) struct Procedure {
    pub(crate) data: Dataset,
    pub(crate) search: Search,
    /// The same search, but that its model always gives probabilities if it can.
    pub(crate) final_search: Search,
    pub(crate) tuning: Tuning,
    pub(crate) loops: Loops,
    pub(crate) uncertainty: Uncertainty,
    /// Whether the outer splits are the user's own, which may be sites or batches.
    pub(crate) has_given_folds: bool,
    pub(crate) thirds: Option<ThirdSearches>,
    pub(crate) alone: Vec<Alone>,
    pub(crate) bates: Option<Bates>,
    pub(crate) permuter: Option<Permuter>,
    pub(crate) by: Vec<Subgroups>,
    pub(crate) keeps_fold_models: bool,
    pub(crate) shuffles: Shuffles,
    pub(crate) wording: Wording,
    pub(crate) outline: Outline,
}

impl Procedure {
    pub(crate) fn new(settings: &Settings, data: &Dataset) -> Result<Self> {
        let Settings { space, selection, level, .. } = settings;
        check_level(*level)?;
        for subgroups in &settings.by {
            subgroups::check(subgroups, data)?;
        }
        settings.shuffles.check()?;
        space.validate(data.task())?;
        space.check_cells(data.features())?;
        let on_covariates = covariates::check(data, settings.wording)?;
        let (mut settings, data, loops) = audited_loops(settings, data)?;
        settings.notes.extend(on_covariates);
        settings.notes.extend(covariates::on_unseen_levels(&data, &loops.splits));
        if settings.interval == IntervalMethod::Corrected && loops.splits.len() == 1 {
            let message = "The interval is the default one, because the corrected t needs more than one test set.";
            settings.notes.push(Note::new(NoteKind::IntervalMethod, message));
            settings.interval = IntervalMethod::Influence;
        }
        let (settings, data) = (&settings, &data);
        for &splits in &loops.inner_splits.by_outer_fold {
            selection.check(splits)?;
        }
        selection.check(loops.inner_splits.on_all_rows)?;

        let tuning = Tuning::new(settings, data.target(), &loops.metrics);
        let seed = settings.splitting.seed;
        let bates = match settings.interval {
            IntervalMethod::Bates => {
                Some(bates::checked_folds(data, &loops, &tuning.metric, &settings.splitting)?)
            }
            IntervalMethod::Influence | IntervalMethod::Corrected => None,
        };
        let permuter = match settings.permutations {
            0 => None,
            count => Some(Permuter::new(data, count, seed)?),
        };
        let search = Search::new(space.clone(), loops.inner.clone(), tuning.metric.clone());
        let mut search = search.selection(*selection).calibrate(tuning.in_folds);
        if let Some(threshold) = settings.threshold {
            search = search.threshold(threshold);
            search.check_threshold(data.target())?;
        }
        if let Some(horizon) = settings.horizon {
            check_horizon(horizon, data.target())?;
        }
        let plan_interval = || {
            let uncertainty = Uncertainty::new(data, &loops.splits, *level);
            let mut thirds = None;
            if settings.interval != IntervalMethod::Corrected && uncertainty.needs_thirds() {
                let splitting = &settings.splitting;
                thirds = ThirdSearches::new(data, &loops, &search, &tuning.metric, splitting);
            }
            (uncertainty, thirds)
        };
        let ((uncertainty, thirds), outline) =
            rayon::join(plan_interval, || describe::outline(settings, data, &loops, &tuning));
        Ok(Self {
            data: data.clone(),
            by: settings.by.clone(),
            keeps_fold_models: settings.keeps_fold_models,
            shuffles: settings.shuffles,
            wording: settings.wording,
            alone: Alone::all(settings, data, &search, thirds.as_ref())?,
            final_search: search.clone().calibrate(tuning.in_final),
            search,
            uncertainty,
            has_given_folds: settings.splitting.outer.is_some(),
            thirds,
            outline: outline?,
            tuning,
            loops,
            bates,
            permuter,
        })
    }

    /// Another model's score by the headline metric, with an interval by the estimate's `method`.
    pub(crate) fn measure(&self, evidence: &Evidence, method: IntervalMethod) -> Measured {
        let metric = self.loops.headline();
        if method == IntervalMethod::Corrected {
            return self.uncertainty.by_splits(metric, evidence);
        }
        self.by_influence(metric, evidence).unwrap_or_else(|_| evidence.bare())
    }

    /// A score with its noise from each unit's influence, and from the thirds if there are any.
    pub(crate) fn by_influence(
        &self,
        metric: &dyn Metric,
        evidence: &Evidence,
    ) -> Result<Measured> {
        let thirds = self.thirds.as_ref().map(|searches| &searches.thirds);
        self.uncertainty.by_influence(metric, evidence, thirds)
    }

    /// How importance is measured, if it is.
    pub(crate) fn shuffling(&self) -> Option<Shuffling<'_>> {
        (self.shuffles != Shuffles::NONE).then(|| Shuffling {
            data: &self.data,
            metric: self.loops.headline(),
            shuffles: self.shuffles,
            folds: self.loops.splits.len(),
            seed: self.outline.design.seed,
        })
    }
}

pub(crate) fn check_level(level: f64) -> Result<()> {
    if level > 0.0 && level < 1.0 {
        return Ok(());
    }
    let remedy = "use a number between 0 and 1, such as 0.95";
    Err(Error::setting(format!("the level is {level}"), remedy).about(RunSetting::Level))
}

/// Settles the loops under the audit. It may tie copies together in the data, and add notes to the
/// settings.
fn audited_loops(settings: &Settings, data: &Dataset) -> Result<(Settings, Dataset, Loops)> {
    let (mut settings, mut tied) = (settings.clone(), data.clone());
    let audited = settings.is_audited.then(|| Audit::table(data)).transpose()?;
    // Few tables have copies to tie, so the loops are settled meanwhile as if there were none.
    let (audit, mut loops) =
        rayon::join(|| audited.as_ref().map(Audit::new), || Loops::settle(&settings, data));
    if settings.splitting.is_automatic()
        && let Some(originals) = audit.as_ref().and_then(Audit::originals)
    {
        tied = tied.with_groups(originals)?;
        settings.splitting.groups_are_copies = true;
        loops = Loops::settle(&settings, &tied);
    }
    let loops = loops
        .map_err(|error| audit.as_ref().and_then(Audit::undeclared_censoring).unwrap_or(error))?;
    if let Some(audit) = audit {
        let notes =
            audit.judge(&loops.splits, settings.splitting.groups_are_copies, settings.wording)?;
        settings.notes.splice(..0, notes);
    }
    Ok((settings, tied, loops))
}

//! Turns the settings for splitting into splitters that suit the rows.

use std::sync::Arc;

use nestcv_core::{Error, Result, Rows, RunSetting};
use nestcv_folds::{
    Forward, GroupKFold, HoldOut, KFold, LeaveOneGroupOut, LeaveOneOut, Splitter,
    StratifiedGroupKFold, StratifiedKFold,
};

use super::tied::Tied;

pub(crate) const OUTER_FOLDS: usize = 10;
pub(crate) const INNER_FOLDS: usize = 5;

/// The kind of splits in both loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    /// Shuffled folds that are stratified by class and keep groups whole, or forward splits if
    /// the rows have times.
    #[default]
    Auto,
    /// Plain shuffled folds.
    KFold,
    /// Shuffled folds with equal shares of each class.
    Stratified,
    /// One row, or one group, to an outer fold. The inner loop is automatic.
    LeaveOneOut,
    /// 60% to train, 20% to choose and 20% to test: the cheap, honest choice on big data.
    HoldOut,
}

#[derive(Clone)]
pub(crate) struct Splitting {
    pub(crate) scheme: Scheme,
    pub(crate) outer: Option<Arc<dyn Splitter>>,
    pub(crate) inner: Option<Arc<dyn Splitter>>,
    pub(crate) outer_folds: Option<usize>,
    pub(crate) inner_folds: Option<usize>,
    pub(crate) repeats: usize,
    pub(crate) seed: u32,
    pub(crate) inner_seed: Option<u32>,
    pub(crate) gap: usize,
    /// Whether the groups of the rows are only sets of copies, which the audit tied.
    pub(crate) groups_are_copies: bool,
}

impl Default for Splitting {
    fn default() -> Self {
        Self {
            scheme: Scheme::Auto,
            outer: None,
            inner: None,
            outer_folds: None,
            inner_folds: None,
            repeats: 1,
            seed: 0,
            inner_seed: None,
            gap: 0,
            groups_are_copies: false,
        }
    }
}

impl Splitting {
    /// Whether the user has left the kind of splits to nestcv, in both loops.
    pub(crate) fn is_automatic(&self) -> bool {
        self.scheme == Scheme::Auto && self.outer.is_none() && self.inner.is_none()
    }

    pub(crate) fn counts_outer_folds(&self) -> bool {
        self.outer.is_none() && !matches!(self.scheme, Scheme::LeaveOneOut | Scheme::HoldOut)
    }

    pub(crate) fn counts_inner_folds(&self) -> bool {
        self.inner.is_none() && self.scheme != Scheme::HoldOut
    }

    /// Refuses settings that would be ignored.
    pub(crate) fn validate(&self, rows: &Rows) -> Result<()> {
        let refuse = |problem, remedy, setting| Error::setting(problem, remedy).about(setting);
        if self.outer_folds.is_some() && !self.counts_outer_folds() {
            let problem = "these outer splits take no number of folds";
            let error = refuse(problem, "leave the number out", RunSetting::Outer);
            return Err(error.or("use another kind of splits").about(RunSetting::Split));
        }
        if self.inner_folds.is_some() && !self.counts_inner_folds() {
            let problem = "these inner splits take no number of folds";
            let error = refuse(problem, "leave the number out", RunSetting::Inner);
            return Err(error.or("use another kind of splits").about(RunSetting::Split));
        }
        if self.repeats == 0 {
            return Err(refuse("there are 0 repeats", "use at least 1", RunSetting::Repeats));
        }
        let shuffles =
            self.outer.is_none() && self.scheme != Scheme::LeaveOneOut && rows.times().is_none();
        if self.repeats > 1 && !shuffles {
            let problem = "these outer splits would be the same in every repeat";
            return Err(refuse(problem, "leave the repeats out", RunSetting::Repeats));
        }
        if self.gap > 0 && rows.times().is_none() {
            let problem = "there is a gap, but the rows have no times";
            let error = refuse(problem, "declare the times", RunSetting::Time);
            return Err(error.or("leave the gap out").about(RunSetting::Gap));
        }
        if self.outer.iter().chain(&self.inner).any(|given| given.gap() < self.gap) {
            let problem = "the given splits do not leave this gap";
            return Err(refuse(problem, "set the gap on that splitter instead", RunSetting::Gap));
        }
        Ok(())
    }

    /// The outer splitter, with `folds` folds if it takes a number.
    pub(crate) fn outer(&self, folds: usize, rows: &Rows) -> Arc<dyn Splitter> {
        self.outer.clone().unwrap_or_else(|| match self.scheme {
            Scheme::LeaveOneOut if rows.groups().is_some() => Arc::new(LeaveOneGroupOut),
            Scheme::LeaveOneOut => Arc::new(LeaveOneOut),
            Scheme::HoldOut => self.hold_out(0.2, rows),
            _ => self.folds(folds, rows),
        })
    }

    /// The inner splitter, with `folds` folds if it takes a number.
    pub(crate) fn inner(&self, folds: usize, rows: &Rows) -> Arc<dyn Splitter> {
        let inner = Self {
            seed: self.inner_seed.unwrap_or(self.seed),
            // Choose for the same horizon as the outer loop grades.
            gap: self.outer.as_ref().map_or(self.gap, |outer| outer.gap()),
            scheme: self.scheme,
            groups_are_copies: self.groups_are_copies,
            ..Self::default()
        };
        self.inner.clone().unwrap_or_else(|| match self.scheme {
            Scheme::HoldOut => inner.hold_out(0.25, rows),
            _ => inner.folds(folds, rows),
        })
    }

    fn hold_out(&self, share: f64, rows: &Rows) -> Arc<dyn Splitter> {
        let splitter = HoldOut::new(share).seed(self.seed).repeats(self.repeats).gap(self.gap);
        let stratifies = rows.labels().is_some() && rows.times().is_none();
        Arc::new(if stratifies { splitter.stratified() } else { splitter })
    }

    fn folds(&self, k: usize, rows: &Rows) -> Arc<dyn Splitter> {
        let Self { seed, repeats, gap, .. } = *self;
        let (stratified, grouped) = match self.scheme {
            Scheme::KFold => (false, false),
            Scheme::Stratified => (true, false),
            _ if rows.times().is_some() => return Arc::new(Forward::new(k).gap(gap)),
            _ => (rows.labels().is_some(), rows.groups().is_some() && !self.groups_are_copies),
        };
        let splitter: Arc<dyn Splitter> = match (stratified, grouped) {
            (false, false) => Arc::new(KFold::new(k).seed(seed).repeats(repeats)),
            (true, false) => Arc::new(StratifiedKFold::new(k).seed(seed).repeats(repeats)),
            (false, true) => Arc::new(GroupKFold::new(k).seed(seed).repeats(repeats)),
            (true, true) => Arc::new(StratifiedGroupKFold::new(k).seed(seed).repeats(repeats)),
        };
        if self.groups_are_copies { Arc::new(Tied(splitter)) } else { splitter }
    }
}

use nestcv_core::{Context, Result};
use nestcv_search::Search;

use super::progress::counted;
use super::work::Work;
use super::{alone, fold, reruns, third};
use crate::plan::Procedure;
use crate::statistics::bates;

/// A job of the first stage.
#[derive(Clone, Copy)]
pub(crate) enum Job {
    FinalSearch,
    OuterFold(usize),
    Third(usize),
    BatesRepeat(usize),
    Permutations {
        batch: usize,
        reruns: usize,
    },
    /// `search` is a position in [`Procedure::alone`].
    AloneFold {
        search: usize,
        fold: usize,
    },
    AloneThird {
        search: usize,
        third: usize,
    },
}

impl Job {
    pub(crate) fn all(procedure: &Procedure) -> Vec<Self> {
        let mut jobs = vec![Self::FinalSearch];
        jobs.extend((0..procedure.loops.splits.len()).map(Self::OuterFold));
        if procedure.thirds.is_some() {
            jobs.extend((0..3).map(Self::Third));
        }
        if procedure.bates.is_some() {
            jobs.extend((0..bates::REPEATS).map(Self::BatesRepeat));
        }
        if let Some(permuter) = &procedure.permuter {
            for batch in 0..permuter.batches() {
                jobs.push(Self::Permutations { batch, reruns: permuter.batch(batch).len() });
            }
        }
        for (search, alone) in procedure.alone.iter().enumerate() {
            let folds = 0..procedure.loops.splits.len();
            jobs.extend(folds.map(|fold| Self::AloneFold { search, fold }));
            if alone.in_thirds.is_some() {
                jobs.extend((0..3).map(|third| Self::AloneThird { search, third }));
            }
        }
        jobs
    }

    pub(crate) fn fits(self, procedure: &Procedure) -> usize {
        let (search, splits) = (&procedure.search, &procedure.loops.inner_splits);
        // Every candidate in every inner split, and then the winner.
        let fits = |search: &Search, splits: usize| splits * search.space().len() + 1;
        let in_search = |splits| fits(search, splits);
        let thirds = procedure.thirds.as_ref();
        let in_third = |search: Option<&Search>| {
            search.zip(thirds).map_or(0, |(search, it)| fits(search, it.inner_splits))
        };
        let other_families = search.families().len() - 1;
        match self {
            // Its winner is counted in the second stage, which settles the final model.
            Self::FinalSearch => in_search(splits.on_all_rows) - 1,
            Self::OuterFold(fold) => in_search(splits.by_outer_fold[fold]) + other_families,
            Self::Third(_) => in_third(thirds.map(|it| &it.search)) + other_families,
            Self::AloneFold { search, fold } => {
                fits(&procedure.alone[search].search, splits.by_outer_fold[fold])
            }
            Self::AloneThird { search, .. } => in_third(procedure.alone[search].in_thirds.as_ref()),
            Self::BatesRepeat(_) => bates::SEARCHES * in_search(splits.on_all_rows),
            Self::Permutations { reruns, .. } => {
                reruns * splits.by_outer_fold.iter().copied().map(in_search).sum::<usize>()
            }
        }
    }

    pub(crate) fn run(self, procedure: &Procedure, cx: &Context) -> Result<Work> {
        counted(self.fits(procedure), cx, |cx| match self {
            Self::FinalSearch => fold::final_search(procedure, cx)
                .map(|work| Work::FinalSearch(Box::new(work)))
                .map_err(|error| error.within("the final search")),
            Self::OuterFold(index) => {
                fold::outer_fold(procedure, &procedure.loops.splits[index], cx)
                    .map(|work| Work::OuterFold(Box::new(work)))
                    .map_err(|error| error.within(format_args!("outer fold {index}")))
            }
            Self::Third(index) => third::search_third(procedure, index, cx)
                .map(|work| Work::Third(work.map(Box::new))),
            Self::AloneFold { search, fold } => {
                let work = alone::outer_fold(procedure, &procedure.alone[search], fold, cx)?;
                Ok(Work::AloneFold(search, Box::new(work)))
            }
            Self::AloneThird { search, third } => {
                let work = alone::third(procedure, &procedure.alone[search], third, cx)?;
                Ok(Work::AloneThird(search, work))
            }
            Self::BatesRepeat(repeat) => {
                reruns::bates_repeat(procedure, repeat, cx).map(Work::BatesRepeat)
            }
            Self::Permutations { batch, .. } => {
                reruns::permutations(procedure, batch, cx).map(Work::Permutations)
            }
        })
    }
}

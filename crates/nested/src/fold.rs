//! The procedure itself.

use nestcv_core::{Context, Dataset, Learner, Prediction, Result, Split};
use nestcv_search::{Trial, Tuned, UsedFeatures, grade};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::record::Work;
use crate::statistics::Graded;
use crate::{Plan, baseline, repeated_rows};

/// All that was learned in one outer fold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FoldWork {
    pub(crate) trials: Vec<Trial>,
    pub(crate) chosen: usize,
    pub(crate) used_features: Option<UsedFeatures>,
    pub(crate) prediction: Prediction,
    /// The chosen model, by each metric.
    pub(crate) by_metric: Vec<Graded>,
    /// Each family's own choice, by the tuned metric.
    pub(crate) families: Vec<Result<Graded>>,
    /// Each baseline, by the tuned metric.
    pub(crate) baselines: Vec<Result<Graded>>,
}

impl Plan {
    /// Chooses and fits on the training rows alone, and only then looks at the test features.
    pub(crate) fn tune_and_predict(
        &self,
        data: &Dataset,
        split: &Split,
        cx: &Context,
    ) -> Result<(Tuned, Prediction)> {
        let tuned = self.search.fit(&data.subset(&split.train), cx)?;
        let prediction = tuned.pipeline.predict_features(&data.features().subset(&split.test))?;
        Ok((tuned, prediction))
    }

    /// Plain cross-validation of the search.
    pub(crate) fn outer_loop(
        &self,
        data: &Dataset,
        splits: &[Split],
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let score = |split: &Split| {
            let (_, prediction) = self.tune_and_predict(data, split, cx)?;
            grade(&self.sound.metrics[0], &data.target().subset(&split.test), &prediction)
        };
        splits.par_iter().with_max_len(1).map(score).collect()
    }

    /// One turn of the outer loop, with each family and each baseline graded beside the choice.
    pub(crate) fn run_fold(&self, split: &Split, cx: &Context) -> Result<FoldWork> {
        let (Tuned { trials, chosen, pipeline }, prediction) =
            self.tune_and_predict(&self.data, split, cx)?;
        let (train, test) = (self.data.subset(&split.train), self.data.subset(&split.test));
        let grade_by = |metric, prediction: &_| self.uncertainty.grade(metric, &test, prediction);
        let by_metric = self.sound.metrics.iter().map(|metric| grade_by(metric, &prediction));
        let by_metric = by_metric.collect::<Result<Vec<_>>>()?;
        let grade = |prediction: Prediction| grade_by(&self.sound.metrics[0], &prediction);

        let grade_family = |&(_, members): &(&str, &[usize])| match self
            .search
            .choose(members, &trials)?
        {
            own if own == chosen => Ok(by_metric[0].clone()),
            own => grade(self.search.refit(own, &train, cx)?.predict_features(test.features())?),
        };
        let families: Vec<_> = self.search.families().collect();
        let families = families.par_iter().map(grade_family).collect();
        cx.check()?;

        let baselines = baseline::predictions(&self.data, split, self.sound.outer.gap());
        let baselines = baselines.into_iter().map(grade).collect();
        let used_features = pipeline.used_features();
        Ok(FoldWork { trials, chosen, used_features, prediction, by_metric, families, baselines })
    }

    /// The same search on all rows. It gives the final model, and the flat score.
    pub(crate) fn run_final(&self, cx: &Context) -> Result<Work> {
        let Tuned { trials, chosen, pipeline } = self.search.fit(&self.data, cx)?;
        let contents = self.digests.as_ref().unwrap_or(&self.data);
        let parted_twins = repeated_rows::parted_by(&self.sound.splits, contents);
        Ok(Work::Final { trials, chosen, parted_twins, pipeline: Some(pipeline) })
    }
}

//! The text of options.

use std::sync::LazyLock;

use nestcv::prelude::*;
use nestcv_frontend::curves::survival_at;

use crate::data::{CLASSES, EVENTS, VALUES, small_run};

/// A model, and on the next line a step.
pub(crate) fn grid(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut lines = text.lines();
    let spec = SpaceSpec::new().model(lines.next().unwrap_or_default());
    let spec = lines.take(1).fold(spec, SpaceSpec::step);
    let spec = if bytes.len().is_multiple_of(2) { spec } else { spec.random(5, 0) };
    let space = [&*CLASSES, &VALUES, &EVENTS].into_iter().find_map(|data| spec.space(data).ok());
    space.inspect(|space| assert!(!space.candidate(space.len() - 1).model.is_empty())).is_some()
}

pub(crate) fn grid_seeds() -> Vec<Vec<u8>> {
    [
        "svc c=0.1,1 gamma=log:1e-3..1:4*scale kernel=rbf,poly degree=2 class_weight=1:3",
        "knn k=1..9:2 weights=uniform,distance distance=manhattan\nselect k=1..2",
        "logistic l1_ratio=0..1:0.5 tol=1e-6 max_iter=50\npca components=1,2",
        "svr c=2*sd,1 epsilon=0.1 coef0=-1",
        "enet alpha=0.5*max",
        "cox alpha=0.1*max l1_ratio=0,0.5 ties=breslow,efron",
        "forest trees=2,3 max_depth=2,none max_features=sqrt,0.5 bootstrap=false seed=7",
        "boosting trees=1,3 max_leaves=2,none min_samples_leaf=2 subsample=0.5 l2=1",
    ]
    .map(Vec::from)
    .into()
}

/// The text of `--threshold`, or else of `--at`, which is then used.
pub(crate) fn cut_offs(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut is_accepted = false;
    if let Ok(threshold) = text.parse::<Threshold>() {
        let cv = small_run(&SpaceSpec::new().model("logistic c=1"), &CLASSES).unwrap();
        if let Ok(result) = cv.threshold(threshold).run(&CLASSES) {
            assert!((0.0..=1.0).contains(&result.model().threshold().expect("it was asked for")));
            is_accepted = true;
        }
    }
    let times: Result<Vec<f64>, _> = text.split(',').map(|time| time.trim().parse()).collect();
    if let Ok(times) = times
        && let Ok(survival) = survival_at(&CURVES, &times)
    {
        assert!(survival.iter().all(|chance| (0.0..=1.0).contains(chance)));
        is_accepted = true;
    }
    is_accepted
}

static CURVES: LazyLock<Prediction> = LazyLock::new(|| {
    let space = SpaceSpec::new().model("cox alpha=0.01").space(&EVENTS).unwrap();
    space.fit(0, &EVENTS, &Context::new()).unwrap().predict_features(EVENTS.features()).unwrap()
});

pub(crate) fn cut_off_seeds() -> Vec<Vec<u8>> {
    ["0.2", " Youden", "sensitivity:0.9", "sensitivity=5e-1", "0, 2.5,1e1"].map(Vec::from).into()
}

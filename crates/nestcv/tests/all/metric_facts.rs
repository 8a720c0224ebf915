//! A metric's name decides nothing.

use nestcv::Result;
use nestcv::metrics::{NAMES, by_name};
use nestcv::nested::Findings;
use nestcv::prelude::*;

use crate::common::*;

#[test]
fn a_metric_with_the_name_of_a_built_in_gets_none_of_its_rules() -> Result<()> {
    for &name in NAMES {
        let built_in = by_name(name)?;
        let (mut data, mut space) = (two_classes(40, 2, 0.3, 1), logistic());
        if is_for_survival(&built_in) {
            (data, space) = (censored(40, 2, 0.5, 1), coxes());
        } else if built_in.check(data.target()).is_err() {
            (data, space) = (linear(40, 2, 1), ridges());
        }
        let run = |own_name: &str| {
            let scorer = built_in.clone();
            let own = FnMetric::new(own_name, built_in.direction(), move |truth, prediction| {
                scorer.score(truth, prediction)
            });
            let cv = NestedCv::new(space.clone()).outer_folds(4).inner_folds(2);
            cv.metric(own.with_needs(built_in.needs())).run(&data)
        };
        let (namesake, other) = (run(name)?, run("other")?);
        assert_eq!(namesake.estimate.interval, other.estimate.interval, "{name}");
        assert_eq!(namesake.comparisons, other.comparisons, "{name}");
        assert_eq!(Findings::from_json(&namesake.to_json())?.estimate.title(), name);
    }
    Ok(())
}

#[test]
fn a_built_in_keeps_its_title_without_storing_it() -> Result<()> {
    let json = NestedCv::new(ridges()).metric(R2).run(&linear(40, 2, 1))?.to_json();
    assert!(!json.contains("title"));
    assert_eq!(Findings::from_json(&json)?.estimate.title(), "R²");
    Ok(())
}

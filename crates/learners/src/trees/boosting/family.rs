//! The family: its parameters by name, and its default grid.

use nestcv_core::catalog::{Competes, DefaultGrid, Family, Needs, ParamSpec, Settings, Shape};
use nestcv_core::{Result, Task};

use super::learner::Boosting;
use super::model::BoostingModel;

pub(crate) static BOOSTING: Family = Family {
    name: "boosting",
    tasks: &[Task::Classification, Task::Regression],
    params: &[
        ParamSpec::new("trees").whole().cheap(),
        ParamSpec::new("learning_rate"),
        ParamSpec::new("max_leaves").whole(),
        ParamSpec::new("max_depth").whole(),
        ParamSpec::new("min_samples_leaf").whole(),
        ParamSpec::new("l2"),
        ParamSpec::new("subsample"),
        ParamSpec::new("max_features"),
        ParamSpec::new("class_weight"),
        ParamSpec::new("seed").whole(),
    ],
    make: |all| Settings::learners(all, read),
    needs: Needs::Nothing,
    default_grids,
    competes: |_| Competes::OnRequest,
    saved_as: BoostingModel::KIND,
    load: |saved, features, classes| Ok(Box::new(BoostingModel::load(saved, features, classes)?)),
};

fn read(given: &Settings) -> Result<Boosting> {
    let mut boosting = Boosting::default();
    given.read("trees", &mut boosting.trees)?;
    given.read("learning_rate", &mut boosting.learning_rate)?;
    given.read("max_leaves", &mut boosting.max_leaves)?;
    given.read("max_depth", &mut boosting.max_depth)?;
    given.read("min_samples_leaf", &mut boosting.min_samples_leaf)?;
    given.read("l2", &mut boosting.l2)?;
    given.read("subsample", &mut boosting.subsample)?;
    given.read("max_features", &mut boosting.max_features)?;
    given.read("class_weight", &mut boosting.class_weight)?;
    given.read("seed", &mut boosting.seed)?;
    Ok(boosting)
}

/// Rounds cost nothing to tune, and the size of the trees matters most after them. Small leaves with
/// a penalty and a share of the features did best on 14 real tables. Time grows with the features
/// drawn and with the classes, so wide tables get smaller shares and many classes fewer rounds.
fn default_grids(shape: &Shape) -> Vec<DefaultGrid> {
    let trees = match shape.classes {
        ..=5 => "25,50,100,200,400",
        6..=20 => "25,50,100,200",
        _ => "25,50,100",
    };
    let features = match shape.columns {
        ..=300 => 0.3,
        301..=3000 => 0.1,
        _ => 0.02,
    };
    let fixed = format!("min_samples_leaf=5 l2=1 max_features={features}");
    vec![DefaultGrid::new(format!("trees={trees} max_leaves=4,31 {fixed}"))]
}

//! The declarations of the two learners.

use nestcv_core::Task;
use nestcv_core::catalog::{Competes, DefaultGrid, Family, Needs, ParamSpec, Settings, Shape};

use super::learners::{Svc, Svr};
use super::model::SvmModel;
use crate::input::{TOO_SLOW, has_many_distances};

/// Past this many rows, the default grid takes minutes.
const MOST_ROWS: usize = 5_000;

const GAMMAS: &str = "gamma=0.003*scale,0.01*scale,0.03*scale,0.1*scale,0.3*scale,1*scale,3*scale";

pub(crate) static SVC: Family = Family {
    name: "svc",
    tasks: &[Task::Classification],
    params: &[
        ParamSpec::new("c").cheap(),
        ParamSpec::new("gamma"),
        ParamSpec::new("kernel"),
        ParamSpec::new("class_weight"),
        ParamSpec::new("degree").whole(),
        ParamSpec::new("coef0"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
        ParamSpec::new("cache_size"),
    ],
    make: |all| Settings::learners(all, Svc::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids: |_| vec![DefaultGrid::new(format!("c=0.1,0.3,1,3,10,30,100,300 {GAMMAS}"))],
    competes,
    saved_as: SvmModel::KIND,
    load: |saved, features, classes| Ok(Box::new(SvmModel::load(saved, features, classes)?)),
};

pub(crate) static SVR: Family = Family {
    name: "svr",
    tasks: &[Task::Regression],
    params: &[
        ParamSpec::new("c").cheap(),
        ParamSpec::new("gamma"),
        ParamSpec::new("kernel"),
        ParamSpec::new("epsilon"),
        ParamSpec::new("degree").whole(),
        ParamSpec::new("coef0"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
        ParamSpec::new("cache_size"),
    ],
    make: |all| Settings::learners(all, Svr::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids: |_| {
        let c = "c=0.1*sd,0.3*sd,1*sd,3*sd,10*sd,30*sd,100*sd";
        vec![DefaultGrid::new(format!("{c} {GAMMAS} epsilon=0.1*sd"))]
    },
    competes,
    saved_as: SvmModel::KIND,
    load: |saved, features, classes| Ok(Box::new(SvmModel::load(saved, features, classes)?)),
};

fn competes(shape: &Shape) -> Competes {
    if shape.rows > MOST_ROWS || has_many_distances(shape) {
        Competes::NotHere(TOO_SLOW)
    } else {
        Competes::Yes
    }
}

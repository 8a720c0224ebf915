//! The built-in learners and steps, by name.

use nestcv_core::{Error, Learner, Result, Transform, Value};
use nestcv_learners::{Amount, ElasticNet, Kernel, Knn, Logistic, Ridge, Svc, Svr};
use nestcv_prep::{Pca, SelectBest};
use nestcv_search::{Draw, Space};

use super::Settings;
use super::settings::unknown;
use super::syntax::Line;

pub(super) struct Family {
    pub(super) name: &'static str,
    /// The first is the one that it cannot be tuned without.
    pub(super) params: &'static [&'static str],
    space: fn(&[Settings]) -> Result<Space>,
}

static FAMILIES: [Family; 7] = [
    Family { name: "ridge", params: &["alpha"], space: |all| grid(all, ridge) },
    Family {
        name: "enet",
        params: &["alpha", "l1_ratio", "tol", "max_iter"],
        space: |all| grid(all, |settings| enet(settings, ElasticNet::new)),
    },
    Family {
        name: "lasso",
        params: &["alpha", "tol", "max_iter"],
        space: |all| grid(all, |settings| enet(settings, ElasticNet::lasso)),
    },
    Family {
        name: "logistic",
        params: &["c", "l1_ratio", "class_weight", "tol", "max_iter"],
        space: |all| grid(all, logistic),
    },
    Family { name: "knn", params: &["k", "weights", "distance"], space: |all| grid(all, knn) },
    Family {
        name: "svc",
        params: &[
            "c",
            "gamma",
            "kernel",
            "class_weight",
            "degree",
            "coef0",
            "tol",
            "max_iter",
            "cache_size",
        ],
        space: |all| grid(all, svc),
    },
    Family {
        name: "svr",
        params: &[
            "c",
            "gamma",
            "kernel",
            "epsilon",
            "degree",
            "coef0",
            "tol",
            "max_iter",
            "cache_size",
        ],
        space: |all| grid(all, svr),
    },
];

impl Family {
    pub(super) fn named(name: &str) -> Result<&'static Self> {
        let names = || FAMILIES.each_ref().map(|family| family.name);
        FAMILIES.iter().find(|f| f.name == name).ok_or_else(|| unknown("model", name, &names()))
    }

    pub(super) fn candidates(&self, all: &[Settings]) -> Result<Space> {
        (all.iter().try_for_each(|settings| settings.only(self.params)))
            .and_then(|()| (self.space)(all))
            .map_err(|error| error.within(self.name))
    }
}

fn grid<L: Learner>(all: &[Settings], learner: fn(&Settings) -> Result<L>) -> Result<Space> {
    let checked = |settings| learner(settings).and_then(|made| check_units(settings, made));
    Ok(Space::grid(all.iter().map(checked).collect::<Result<Vec<_>>>()?))
}

/// A learner knows what its amounts are relative to, so a different unit must not pass for it.
fn check_units<L: Learner>(settings: &Settings, learner: L) -> Result<L> {
    for param in learner.describe().params {
        let Value::Relative(_, unit) = &param.value else { continue };
        let other_unit = |value: &Value| match value {
            Value::Relative(_, given) | Value::Text(given) => given != unit,
            Value::Number(_) => false,
        };
        if let Some((name, value)) =
            settings.iter().find(|(n, v)| *n == param.name && other_unit(v))
        {
            let problem = format!("{name} cannot be {:?} here", value.to_string());
            return Err(Error::setting(problem, format!("use a number, or a multiple of {unit}")));
        }
    }
    Ok(learner)
}

const ONE: Amount = Amount::Absolute(1.0);

fn ridge(s: &Settings) -> Result<Ridge> {
    Ok(Ridge::new(s.get("alpha")?.unwrap_or(ONE)))
}

fn enet(s: &Settings, new: fn(Amount) -> ElasticNet) -> Result<ElasticNet> {
    let enet = s.set(new(s.get("alpha")?.unwrap_or(ONE)), "l1_ratio", ElasticNet::l1_ratio)?;
    s.set(s.set(enet, "tol", ElasticNet::tol)?, "max_iter", ElasticNet::max_iter)
}

fn logistic(s: &Settings) -> Result<Logistic> {
    let logistic =
        s.set(Logistic::new(s.get("c")?.unwrap_or(ONE)), "l1_ratio", Logistic::l1_ratio)?;
    let logistic = s.set(logistic, "class_weight", Logistic::class_weight)?;
    s.set(s.set(logistic, "tol", Logistic::tol)?, "max_iter", Logistic::max_iter)
}

fn knn(s: &Settings) -> Result<Knn> {
    let knn = s.set(Knn::new(s.get("k")?.unwrap_or(5)), "weights", Knn::weights)?;
    s.set(knn, "distance", Knn::distance)
}

/// The two machines have these builder methods in common, but no trait.
macro_rules! machine {
    ($machine:ident, $s:ident) => {{
        let machine = $machine::new($s.get("kernel")?.unwrap_or(Kernel::Rbf));
        let machine = $s.set::<_, Amount>(machine, "gamma", $machine::gamma)?;
        let machine = $s.set(machine, "degree", $machine::degree)?;
        let machine = $s.set(machine, "coef0", $machine::coef0)?;
        let machine = $s.set(machine, "tol", $machine::tol)?;
        let machine = $s.set(machine, "max_iter", $machine::max_iter)?;
        $s.set(machine, "cache_size", $machine::cache_size)?
    }};
}

fn svc(s: &Settings) -> Result<Svc> {
    s.set(s.set(machine!(Svc, s), "c", Svc::c)?, "class_weight", Svc::class_weight)
}

fn svr(s: &Settings) -> Result<Svr> {
    s.set::<_, Amount>(s.set::<_, Amount>(machine!(Svr, s), "c", Svr::c)?, "epsilon", Svr::epsilon)
}

/// Puts a step before `space`: each of its settings, or with `draws` (a count and a seed) one
/// random setting for each candidate.
pub(super) fn after_step(space: Space, line: &Line, draws: Option<(usize, u32)>) -> Result<Space> {
    match line.name.as_str() {
        "select" => after_sizes(space, line, draws, "k", SelectBest::new),
        "pca" => after_sizes(space, line, draws, "components", Pca::new),
        name => return Err(unknown("step", name, &["select", "pca"])),
    }
    .map_err(|error| error.within(&line.name))
}

fn after_sizes<T: Transform>(
    space: Space,
    line: &Line,
    draws: Option<(usize, u32)>,
    param: &str,
    step: fn(usize) -> T,
) -> Result<Space> {
    let settings = match draws {
        Some((count, seed)) if line.is_continuous() => {
            Draw::each(count, !seed).map(|draw| line.draw(draw)).collect()
        }
        _ => line.combinations()?,
    };
    let missing = || Error::setting(format!("{param} is missing"), format!("add {param}=5,10,20"));
    let size = |s: &Settings| s.only(&[param]).and_then(|()| s.get(param)?.ok_or_else(missing));
    let steps = settings.iter().map(size).collect::<Result<Vec<_>>>()?.into_iter().map(step);
    Ok(match draws {
        Some((_, seed)) => space.after_any(steps, seed),
        None => space.after_each(steps),
    })
}

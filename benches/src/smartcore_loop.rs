//! The breast cancer job as a Rust user would loop it over smartcore, on all cores.

use nestcv::Split;
use nestcv::nested::Plan;
use nestcv::prelude::*;
use rayon::prelude::*;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::svm::Kernels;
use smartcore::svm::svc::{SVC, SVCParameters};

use crate::timing::{Outcome, timed};

pub(crate) fn measure(data: &Dataset, plan: &Plan, our_choices: &[usize]) -> Outcome {
    let number = |value: &nestcv::Value| value.factor().expect("a number");
    let grid = plan
        .outline()
        .candidates
        .iter()
        .map(|c| (number(&c.params["c"]), number(&c.params["gamma"])));
    let grid: Vec<_> = grid.collect();
    let fold = |outer: &Split| {
        let train = data.subset(&outer.train);
        let inner = KFold::new(5).seed(1).split(train.rows()).expect("there are enough rows");
        let mean = |&setting: &_| {
            inner.iter().map(|split| accuracy(setting, &train, split)).sum::<f64>() / 5.0
        };
        let means: Vec<f64> = grid.par_iter().map(mean).collect();
        let chosen = (0..grid.len())
            .fold(0, |best, i| if means[i] > means[best] + 1e-12 { i } else { best });
        (accuracy(grid[chosen], data, outer), (chosen, means))
    };
    let (times, (scores, (chosen, inner))) = timed(|| plan.splits().par_iter().map(fold).collect());
    let folds = our_choices.iter().zip(plan.splits());
    let scores_of_our_choices =
        folds.map(|(&choice, outer)| accuracy(grid[choice], data, outer)).collect();
    Outcome { times, scores, chosen, inner, scores_of_our_choices, ..Outcome::default() }
}

fn accuracy((c, gamma): (f64, f64), data: &Dataset, split: &Split) -> f64 {
    let side = |rows: &[usize]| {
        let part = data.subset(rows);
        let x =
            DenseMatrix::new(part.nrows(), part.ncols(), part.x().iter().copied().collect(), false);
        let signs = part.labels().expect("classes").iter().map(|&label| 2 * label as i32 - 1);
        (x.expect("a matrix"), signs.collect::<Vec<i32>>())
    };
    let ((x, y), (test, truth)) = (side(&split.train), side(&split.test));
    let settings = SVCParameters::default().with_c(c).with_kernel(Kernels::rbf().with_gamma(gamma));
    let model = SVC::fit(&x, &y, &settings).expect("smartcore fits");
    let predicted = model.predict(&test).expect("smartcore predicts");
    let right = predicted.iter().zip(&truth).filter(|&(&guess, &sign)| guess == f64::from(sign));
    right.count() as f64 / truth.len() as f64
}

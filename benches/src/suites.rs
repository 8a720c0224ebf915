//! The lists of workloads.

use crate::Peer::*;
use crate::{Cells, Peer, Splits, Timed, Workload};

const RIDGE: &str = "ridge alpha=log:1e-2..1e5:30";
const KNN: &str = "knn k=1..39:2 weights=uniform,distance";
const LOGISTIC: &str = "logistic c=log:1e-4..100:20";
const SVC: &str = "svc c=log:0.1..1e3:5 gamma=log:1e-3..0.1:5";
const LASSO: &str = "lasso alpha=log:1..0.01:50";
const PLS: &str = "pls components=1..20";
const LDA: &str = "lda shrinkage=0.1,0.3,0.5,0.7,0.9";
const FOREST: &str =
    "forest trees=100,200,400 max_depth=5,10,20,none min_samples_split=2,5,10 max_features=sqrt";
const VALUES_FOREST: &str = "forest trees=100,200,400 min_samples_leaf=1,5 max_features=0.33,1";
const BOOSTING: &str = "boosting trees=50,100,200 learning_rate=0.03,0.1,0.3 max_leaves=7,31";

/// Five by five folds on a synthetic table.
fn job(name: &str, (rows, columns, classes): (usize, usize, usize), model: &str) -> Workload {
    let metric = match classes {
        0 if model.starts_with("cox") => "partial_likelihood",
        0 => "mse",
        _ if model.starts_with("logistic") || model.starts_with("lda") => "log_loss",
        _ => "accuracy",
    };
    Workload {
        name: format!("{name}, {rows} by {columns}"),
        shape: Some((rows, columns)),
        classes,
        groups: 0,
        levels: 0,
        cells: Cells::Numbers,
        model: model.into(),
        step: None,
        metric: metric.into(),
        splits: Splits::Folds(5),
        timed: Timed::NestedLoop,
        peers: Vec::new(),
    }
}

/// Five by five folds on the breast cancer data.
fn breast_cancer(name: &str, model: &str) -> Workload {
    Workload { name: format!("{name}, breast cancer"), shape: None, ..job(name, (0, 0, 2), model) }
}

impl Workload {
    fn beating(mut self, peer: Peer, ratio: f64) -> Self {
        self.peers.push((peer, ratio));
        self
    }

    fn split(self, splits: Splits) -> Self {
        Self { splits, ..self }
    }

    fn after(self, step: &str) -> Self {
        Self { step: Some(step.into()), ..self }
    }
}

/// glmnet's lambda from 0.4 to 0.004. It is 1 / (C n) on the 64% of the rows that an inner fit has.
fn l1_logistic(rows: usize, columns: usize) -> Workload {
    let [strong, weak] = [0.4, 0.004].map(|lambda| 1.0 / (lambda * 0.64 * rows as f64));
    job(
        "L1 logistic",
        (rows, columns, 2),
        &format!("logistic l1_ratio=1 c=log:{strong}..{weak}:50"),
    )
}

/// With Breslow's ties, as the peers have. On a wide table they fail far down the path.
fn lasso_cox(rows: usize, columns: usize, ratio: f64) -> Workload {
    let weakest = if columns > rows { 0.02 } else { 0.0004 };
    let model = format!("cox ties=breslow alpha=log:0.4..{weakest}:50");
    job("Lasso Cox", (rows, columns, 0), &model).beating(Glmnet, ratio).beating(Coxnet, ratio)
}

fn select(rows: usize, columns: usize) -> Workload {
    let logistic = job("Select, logistic", (rows, columns, 2), "logistic c=log:1e-3..100:6");
    Workload { metric: "roc_auc".into(), ..logistic.after("select k=10,30,100,300") }
}

/// The headline workloads.
pub fn main() -> Vec<Workload> {
    let cancer = breast_cancer("SVC", "svc c=0.1,1,10,100 gamma=0.001,0.01,0.1");
    let ridge = |rows, columns| job("Ridge", (rows, columns, 0), RIDGE);
    vec![
        cancer.beating(GridSearchCV, 60.0).beating(Intelex, 40.0).beating(Smartcore, 2.0),
        job("SVC", (2_000, 30, 2), SVC).beating(GridSearchCV, 25.0).beating(Intelex, 2.0),
        ridge(20_000, 200).beating(GridSearchCV, 120.0).beating(NumPy, 3.0).beating(RidgeCV, 0.0),
        ridge(300, 10_000).beating(GridSearchCV, 60.0).beating(NumPy, 2.0).beating(RidgeCV, 0.0),
        job("kNN", (5_000, 30, 2), KNN).beating(GridSearchCV, 80.0),
        job("Logistic", (5_000, 100, 2), LOGISTIC)
            .beating(GridSearchCV, 25.0)
            .beating(LogisticRegressionCV, 8.0),
        job("Lasso", (200, 5_000, 0), LASSO).beating(Glmnet, 3.0).beating(LassoCV, 2.0),
        l1_logistic(200, 5_000).beating(Glmnet, 3.0),
        lasso_cox(200, 5_000, 3.0),
        lasso_cox(5_000, 50, 3.0),
        job("PLS", (200, 1_000, 0), PLS).beating(GridSearchCV, 100.0).beating(Pls, 3.0),
        job("LDA", (100, 500, 2), LDA).beating(GridSearchCV, 100.0),
        select(100, 5_000).beating(GridSearchCV, 80.0),
    ]
}

/// Other shapes. Each must reach half the ratio of its headline workload, and 25 times a grid search.
pub fn shapes() -> Vec<Workload> {
    let svr = "svr c=0.1,1,10 gamma=log:1e-3..0.1:3 epsilon=0.1,0.3";
    let manhattan = format!("{KNN} distance=manhattan");
    let against_grid_search = [
        (job("SVC", (667, 30, 2), SVC), 25.0),
        (job("SVC, 6 candidates", (6_000, 30, 2), "svc c=0.1,1,10 gamma=0.003,0.03"), 25.0),
        (job("SVC, 3 classes", (900, 100, 3), SVC), 25.0),
        (job("SVC, 10 classes", (700, 15, 10), SVC), 25.0),
        (job("SVR", (1_000, 20, 0), svr), 25.0),
        (job("Ridge", (6_667, 200, 0), RIDGE), 60.0),
        (job("Ridge", (60_000, 70, 0), RIDGE), 60.0),
        (job("Ridge", (100, 10_000, 0), RIDGE), 30.0),
        (job("Ridge", (900, 2_000, 0), RIDGE), 30.0),
        (job("Ridge, 10 by 10 folds", (2_000, 50, 0), RIDGE).split(Splits::Folds(10)), 60.0),
        (job("kNN, 3 classes", (1_667, 90, 3), KNN), 40.0),
        (job("kNN", (15_000, 20, 2), KNN), 40.0),
        (job("kNN, Manhattan", (2_000, 30, 2), &manhattan), 25.0),
        (job("Logistic", (1_667, 300, 2), LOGISTIC), 25.0),
        (job("Logistic", (15_000, 100, 2), LOGISTIC), 25.0),
        (job("Logistic, 3 classes", (3_000, 50, 3), LOGISTIC), 25.0),
        (job("Logistic, 10 classes", (3_000, 50, 10), LOGISTIC), 25.0),
        (job("LDA, 10 classes", (3_000, 100, 10), LDA), 10.0),
        (select(300, 2_000), 40.0),
    ];
    let against_glmnet = [
        job("Lasso", (67, 15_000, 0), LASSO),
        job("Lasso", (600, 5_000, 0), LASSO),
        l1_logistic(67, 15_000),
        l1_logistic(600, 5_000),
    ];
    let cox = [(67, 15_000), (600, 5_000), (1_667, 150), (15_000, 50), (300, 10)];
    let pls = [(67, 10_000), (600, 3_000), (600, 100), (10_000, 200)];
    let pls = pls.map(|(rows, columns)| job("PLS", (rows, columns, 0), PLS));
    (against_grid_search.into_iter().map(|(job, ratio)| job.beating(GridSearchCV, ratio)))
        .chain(against_glmnet.map(|job| job.beating(Glmnet, 1.5)))
        .chain(pls.map(|job| job.beating(GridSearchCV, 50.0).beating(Pls, 1.5)))
        .chain(cox.map(|(rows, columns)| lasso_cox(rows, columns, 1.5)))
        .collect()
}

/// Tiny and very large jobs on small grids, where shared work helps least.
pub fn wide() -> Vec<Workload> {
    let (ridge, logistic, knn) =
        ("ridge alpha=1,30,1000", "logistic c=0.01,0.1,1", "knn k=5,15,25");
    let (svc, svr, enet) =
        ("svc c=1,10 gamma=0.01", "svr c=0.1,1 gamma=0.01", "enet alpha=0.6,0.4,0.2");
    let two = Splits::Folds(2);
    let tiny = [
        ("ridge", 0, ridge),
        ("enet", 0, enet),
        ("SVR", 0, svr),
        ("logistic", 2, logistic),
        ("kNN", 2, knn),
        ("SVC", 2, svc),
    ];
    let tiny =
        tiny.map(|(name, classes, model)| job(&format!("Tiny {name}"), (60, 4, classes), model));
    let held_out = [
        job("Ridge", (1_000_000, 20, 0), ridge),
        job("Elastic net", (1_000_000, 20, 0), enet),
        job("Logistic", (1_000_000, 20, 2), logistic),
        job("kNN", (200_000, 3, 2), knn),
        job("SVC", (20_000, 20, 2), svc),
        job("SVR", (10_000, 20, 0), svr),
        job("Ridge", (200, 100_000, 0), ridge),
        job("Elastic net", (200, 100_000, 0), enet),
        job("Logistic", (200, 100_000, 2), logistic),
        job("kNN", (200, 100_000, 2), knn),
        job("SVC", (200, 100_000, 2), "svc c=1,10 gamma=1e-5"),
        job("Select, ridge", (200, 100_000, 0), ridge).after("select k=10,100"),
        job("PCA, ridge", (200, 100_000, 0), ridge).after("pca components=5,10"),
        job("PCA, ridge", (3_000, 2_000, 0), ridge).after("pca components=5,10"),
        job("Logistic, 50 classes", (10_000, 50, 50), logistic),
        job("kNN, 50 classes", (10_000, 50, 50), knn),
        job("SVC, 50 classes", (5_000, 50, 50), svc),
        Workload { levels: 5_000, ..job("Ridge, 5000 levels", (10_000, 10, 0), ridge) },
        Workload {
            levels: 5_000,
            ..job("Elastic net, 5000 levels", (10_000, 10, 0), "enet alpha=0.1,0.03,0.01")
        },
        Workload { levels: 5_000, ..job("Logistic, 5000 levels", (10_000, 10, 2), logistic) },
    ];
    let others = [
        Workload {
            cells: Cells::Words,
            ..job("Logistic, TF-IDF", (5_000, 30_000, 2), "logistic c=log:0.01..1e3:10")
        },
        Workload { levels: 3_000, ..job("Ridge, postcodes", (100_000, 6, 0), ridge) },
        Workload { levels: 3_000, ..job("Logistic, postcodes", (100_000, 6, 2), logistic) },
        Workload {
            groups: 100_000,
            ..job("Ridge, 100000 groups", (300_000, 10, 0), ridge).split(two)
        },
        job("Ridge, 10000 candidates", (100, 10, 0), "ridge alpha=log:1e-2..1e3:10000").split(two),
        job("Ridge, leave-one-out", (2_000, 10, 0), "ridge alpha=1,1000")
            .split(Splits::LeaveOneOut),
    ];
    let large = held_out.map(|job| job.split(Splits::HoldOut)).into_iter().chain(others);
    let tiny = tiny.map(|job| job.beating(GridSearchCV, 25.0));
    tiny.into_iter().chain(large.map(|job| job.beating(GridSearchCV, 8.0))).collect()
}

/// Forests and boosting.
pub fn trees() -> Vec<Workload> {
    let forests = [
        (breast_cancer("Forest", FOREST), 500.0),
        (job("Forest", (5_000, 30, 2), FOREST), 150.0),
        (job("Forest", (200, 5_000, 2), FOREST), 200.0),
        (job("Forest, values", (2_000, 20, 0), VALUES_FOREST), 15.0),
    ];
    let mut workloads = Vec::new();
    for (forest, ratio) in forests {
        workloads.push(tuned(&forest, ratio));
        workloads.push(one_forest(&forest).beating(Ranger, 5.0).beating(Intelex, 2.0));
    }
    workloads.extend([
        boosters(&breast_cancer("Boosting", BOOSTING), 12.0, 3.0),
        boosters(&job("Boosting", (5_000, 30, 2), BOOSTING), 10.0, 4.0),
        boosters(&job("Boosting", (50_000, 50, 2), BOOSTING), 10.0, 2.0),
    ]);
    workloads
}

/// Other shapes of one forest workload and one boosting workload, at half their ratios.
pub fn tree_shapes() -> Vec<Workload> {
    let mut workloads = Vec::new();
    for forest in other_shapes("Forest", 200, 5_000, FOREST) {
        workloads.push(tuned(&forest, 100.0));
        // Debian's ranger refuses missing cells.
        if forest.cells != Cells::Missing {
            workloads.push(one_forest(&forest).beating(Ranger, 2.5).beating(Intelex, 1.0));
        }
    }
    for boosting in other_shapes("Boosting", 5_000, 30, BOOSTING) {
        workloads.push(boosters(&boosting, 5.0, 2.0));
    }
    workloads
}

fn other_shapes(name: &str, rows: usize, columns: usize, model: &str) -> [Workload; 5] {
    let variant = |what, classes| job(&format!("{name}, {what}"), (rows, columns, classes), model);
    [
        job(name, (rows.div_ceil(3), columns, 2), model),
        job(name, (3 * rows, columns, 2), model),
        variant("10 classes", 10),
        Workload { cells: Cells::Categories, ..variant("categories", 2) },
        Workload { cells: Cells::Missing, ..variant("missing cells", 2) },
    ]
}

fn tuned(job: &Workload, ratio: f64) -> Workload {
    job.clone().beating(GridSearchCV, ratio)
}

fn boosters(job: &Workload, grid_search: f64, by_hand: f64) -> Workload {
    tuned(job, grid_search).beating(LightGBM, by_hand).beating(XGBoost, by_hand)
}

/// One forest of 400 full trees on the table of `job`.
fn one_forest(job: &Workload) -> Workload {
    let features = if job.classes > 0 { "sqrt" } else { "0.33" };
    Workload {
        name: job.name.replace("Forest", "One forest"),
        model: format!("forest trees=400 max_features={features}"),
        timed: Timed::OneFit,
        ..job.clone()
    }
}

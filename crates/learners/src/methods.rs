//! How a paper speaks of each family.

use nestcv_core::{Method, Reference};

pub(crate) const RIDGE: Method = Method::new("ridge regression").citing(&[Reference {
    citation: "Hoerl and Kennard, 1970",
    entry: "Hoerl AE, Kennard RW (1970). Ridge regression: biased estimation for nonorthogonal \
            problems. Technometrics 12(1), 55–67.",
}]);

pub(crate) const RIDGE_CLASSIFIER: Method =
    Method::new("a ridge classifier").citing(RIDGE.references);

pub(crate) const ELASTIC_NET: Method =
    Method::new("penalised linear regression").citing(&[Reference {
        citation: "Zou and Hastie, 2005",
        entry: "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. \
                Journal of the Royal Statistical Society, Series B 67(2), 301–320.",
    }]);

pub(crate) const LOGISTIC: Method = Method::new("logistic regression");

pub(crate) const PENALISED_LOGISTIC: Method =
    Method::new("penalised logistic regression").citing(&[Reference {
        citation: "Friedman et al., 2010",
        entry: "Friedman J, Hastie T, Tibshirani R (2010). Regularization paths for generalized \
                linear models via coordinate descent. Journal of Statistical Software 33(1), 1–22.",
    }]);

const COX_1972: Reference = Reference {
    citation: "Cox, 1972",
    entry: "Cox DR (1972). Regression models and life-tables. Journal of the Royal Statistical \
            Society, Series B 34(2), 187–220.",
};

pub(crate) const COX: Method =
    Method::new("Cox proportional hazards regression").citing(&[COX_1972]);

pub(crate) const PENALISED_COX: Method =
    Method::new("penalised Cox proportional hazards regression").citing(&[
        COX_1972,
        Reference {
            citation: "Simon et al., 2011",
            entry: "Simon N, Friedman J, Hastie T, Tibshirani R (2011). Regularization paths for \
                    Cox's proportional hazards model via coordinate descent. Journal of \
                    Statistical Software 39(5), 1–13.",
        },
    ]);

pub(crate) const PLS: Method = Method::new("partial least squares").citing(&[Reference {
    citation: "Wold et al., 2001",
    entry: "Wold S, Sjöström M, Eriksson L (2001). PLS-regression: a basic tool of chemometrics. \
            Chemometrics and Intelligent Laboratory Systems 58(2), 109–130.",
}]);

pub(crate) const LDA: Method = Method::new("linear discriminant analysis").citing(&[Reference {
    citation: "Fisher, 1936",
    entry: "Fisher RA (1936). The use of multiple measurements in taxonomic problems. Annals of \
            Eugenics 7(2), 179–188.",
}]);

pub(crate) const NEAREST_NEIGHBOURS: Method =
    Method::new("a nearest-neighbour model").citing(&[Reference {
        citation: "Cover and Hart, 1967",
        entry: "Cover TM, Hart PE (1967). Nearest neighbor pattern classification. IEEE \
                Transactions on Information Theory 13(1), 21–27.",
    }]);

pub(crate) const SVC: Method = Method::new("a support vector machine").citing(&[Reference {
    citation: "Cortes and Vapnik, 1995",
    entry: "Cortes C, Vapnik V (1995). Support-vector networks. Machine Learning 20(3), 273–297.",
}]);

pub(crate) const LINEAR_SVC: Method =
    Method::new("a linear support vector machine").citing(SVC.references);

pub(crate) const SVR: Method = Method::new("support vector regression").citing(&[Reference {
    citation: "Smola and Schölkopf, 2004",
    entry: "Smola AJ, Schölkopf B (2004). A tutorial on support vector regression. Statistics and \
            Computing 14(3), 199–222.",
}]);

const BEST_BRANCH: &str = "sent down whichever branch of a split suited the training rows best";

pub(crate) const TREE: Method =
    Method::new("a decision tree").on_missing(BEST_BRANCH).citing(&[Reference {
        citation: "Breiman et al., 1984",
        entry: "Breiman L, Friedman JH, Olshen RA, Stone CJ (1984). Classification and Regression \
                Trees. Wadsworth.",
    }]);

pub(crate) const FOREST: Method =
    Method::new("a random forest").on_missing(BEST_BRANCH).citing(&[Reference {
        citation: "Breiman, 2001",
        entry: "Breiman L (2001). Random forests. Machine Learning 45(1), 5–32.",
    }]);

pub(crate) const EXTRA_TREES: Method = Method::new("extremely randomised trees")
    .on_missing("sent down a branch of each split that was drawn at random")
    .citing(&[Reference {
        citation: "Geurts et al., 2006",
        entry: "Geurts P, Ernst D, Wehenkel L (2006). Extremely randomized trees. Machine \
                Learning 63(1), 3–42.",
    }]);

pub(crate) const BOOSTING: Method =
    Method::new("gradient-boosted trees").on_missing(BEST_BRANCH).citing(&[Reference {
        citation: "Friedman, 2001",
        entry: "Friedman JH (2001). Greedy function approximation: a gradient boosting machine. \
                Annals of Statistics 29(5), 1189–1232.",
    }]);

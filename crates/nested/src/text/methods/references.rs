//! The works behind the design and its statistics. Each learner and step declares its own.

use nestcv_core::Reference;

pub(super) const BATES: Reference = Reference {
    citation: "Bates et al., 2024",
    entry: "Bates S, Hastie T, Tibshirani R (2024). Cross-validation: what does it estimate and \
            how well does it do it? Journal of the American Statistical Association 119(546), \
            1434–1445.",
};

pub(super) const BAYLE: Reference = Reference {
    citation: "Bayle et al., 2020",
    entry: "Bayle P, Bayle A, Janson L, Mackey L (2020). Cross-validation confidence intervals \
            for test error. Advances in Neural Information Processing Systems 33, 16339–16350.",
};

pub(super) const BERGSTRA: Reference = Reference {
    citation: "Bergstra and Bengio, 2012",
    entry: "Bergstra J, Bengio Y (2012). Random search for hyper-parameter optimization. Journal \
            of Machine Learning Research 13, 281–305.",
};

pub(super) const BREIMAN: Reference = Reference {
    citation: "Breiman, 2001",
    entry: "Breiman L (2001). Random forests. Machine Learning 45(1), 5–32.",
};

pub(super) const CLEVELAND: Reference = Reference {
    citation: "Cleveland, 1979",
    entry: "Cleveland WS (1979). Robust locally weighted regression and smoothing scatterplots. \
            Journal of the American Statistical Association 74(368), 829–836.",
};

pub(super) const HASTIE: Reference = Reference {
    citation: "Hastie et al., 2009",
    entry: "Hastie T, Tibshirani R, Friedman J (2009). The Elements of Statistical Learning, \
            second edition. Springer.",
};

pub(super) const HOLM: Reference = Reference {
    citation: "Holm, 1979",
    entry: "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian \
            Journal of Statistics 6(2), 65–70.",
};

pub(super) const KAPLAN: Reference = Reference {
    citation: "Kaplan and Meier, 1958",
    entry: "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. \
            Journal of the American Statistical Association 53(282), 457–481.",
};

pub(super) const LEDELL: Reference = Reference {
    citation: "LeDell et al., 2015",
    entry: "LeDell E, Petersen M, van der Laan M (2015). Computationally efficient confidence \
            intervals for cross-validated area under the ROC curve estimates. Electronic Journal \
            of Statistics 9(1), 1583–1607.",
};

pub(super) const MCLERNON: Reference = Reference {
    citation: "McLernon et al., 2023",
    entry: "McLernon DJ, Giardiello D, Van Calster B, Wynants L, van Geloven N, van Smeden M, \
            Therneau T, Steyerberg EW (2023). Assessing performance and clinical usefulness in \
            prediction models with survival outcomes: practical guidance for Cox proportional \
            hazards models. Annals of Internal Medicine 176(1), 105–114.",
};

pub(super) const NADEAU: Reference = Reference {
    citation: "Nadeau and Bengio, 2003",
    entry: "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning \
            52(3), 239–281.",
};

pub(super) const OJALA: Reference = Reference {
    citation: "Ojala and Garriga, 2010",
    entry: "Ojala M, Garriga GC (2010). Permutation tests for studying classifier performance. \
            Journal of Machine Learning Research 11, 1833–1863.",
};

pub(super) const PLATT: Reference = Reference {
    citation: "Platt, 1999",
    entry: "Platt JC (1999). Probabilistic outputs for support vector machines and comparisons to \
            regularized likelihood methods. In Advances in Large Margin Classifiers, 61–74. MIT \
            Press.",
};

pub(super) const VAN_CALSTER: Reference = Reference {
    citation: "Van Calster et al., 2019",
    entry: "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW (2019). \
            Calibration: the Achilles heel of predictive analytics. BMC Medicine 17, 230.",
};

pub(super) const VARMA: Reference = Reference {
    citation: "Varma and Simon, 2006",
    entry: "Varma S, Simon R (2006). Bias in error estimation when using cross-validation for \
            model selection. BMC Bioinformatics 7, 91.",
};

pub(super) const VICKERS: Reference = Reference {
    citation: "Vickers and Elkin, 2006",
    entry: "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating \
            prediction models. Medical Decision Making 26(6), 565–574.",
};

pub(super) const YOUDEN: Reference = Reference {
    citation: "Youden, 1950",
    entry: "Youden WJ (1950). Index for rating diagnostic tests. Cancer 3(1), 32–35.",
};

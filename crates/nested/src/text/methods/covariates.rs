//! The always-kept predictors and the confounds.

use nestcv_core::Reference;

use super::paragraph::{Paragraph, quoted};
use crate::results::{AddedValue, DataSummary, Findings, ModelScores};
use crate::text::{count, listed, p_value, rounded};

/// More columns than this are counted, and not named.
const MOST_NAMED: usize = 15;

const DUNN: Reference = Reference {
    citation: "Dunn and Smyth, 1996",
    entry: "Dunn PK, Smyth GK (1996). Randomized quantile residuals. Journal of Computational and \
            Graphical Statistics 5(3), 236–244.",
};

const HAMDAN: Reference = Reference {
    citation: "Hamdan et al., 2023",
    entry: "Hamdan S, Love BC, von Polier GG, Weis S, Schwender H, Eickhoff SB, Patil KR (2023). \
            Confound-leakage: confound removal in machine learning leads to leakage. GigaScience \
            12, giad071.",
};

fn named(names: &[String], noun: &str) -> String {
    if names.len() > MOST_NAMED {
        return count(names.len(), noun);
    }
    listed(&names.iter().map(|name| quoted(name)).collect::<Vec<_>>())
}

pub(super) fn describe_roles(text: &mut Paragraph, data: &DataSummary) {
    if !data.confounds.is_empty() {
        let (leak, residuals) = (text.cite(&[HAMDAN]), text.cite(&[DUNN]));
        text.say(format!(
            "Before any other step, every predictor was adjusted for {}, by a regression that was \
             fitted to the training rows of each fold alone. A continuous predictor was replaced by \
             its linear residual. Since such residuals can reveal a confound to a nonlinear \
             model{leak}, a predictor that was discrete, categorical or incomplete, or whose \
             residuals were unevenly spread, was instead replaced by its randomised quantile \
             residual{residuals} from an ordered probit regression, on its own scale.",
            named(&data.confounds, "confound"),
        ));
        if data.missing.is_some() {
            text.say(
                "That step replaced a missing number by a random draw from the training rows.",
            );
        }
    }
    if !data.always.is_empty() {
        text.say(format!(
            "Every model included {}, exempt from any selection or reduction of the predictors and, \
             in linear models, from the penalty.",
            named(&data.always, "given predictor"),
        ));
    }
}

pub(super) fn describe_scores(text: &mut Paragraph, findings: &Findings) {
    let bounds = |interval: Option<[f64; 2]>| interval.map(|it| it.map(rounded).join(" to "));
    let alone = |names: String, ModelScores { mean, interval, .. }: &ModelScores| {
        let interval = bounds(*interval).map(|bounds| format!(" ({bounds})")).unwrap_or_default();
        let score = rounded(*mean);
        format!(
            "A model of {names} alone, chosen and graded on the same folds, scored {score}{interval}"
        )
    };
    if let Some(AddedValue { alone: scores, verdict }) = &findings.added_value {
        let comparison = &verdict.comparison;
        let test = bounds(comparison.interval).zip(comparison.p_value);
        let test = test.map(|(bounds, p)| format!(" ({bounds}; paired test {})", p_value(p)));
        text.say(format!(
            "{}; adding the other predictors changed that by {}{}.",
            alone(named(&findings.data.always, "given predictor"), scores),
            rounded(comparison.difference),
            test.unwrap_or_default(),
        ));
    }
    if let Some(scores) = &findings.confounds_alone {
        text.say(alone(named(&findings.data.confounds, "confound"), scores) + ".");
    }
}

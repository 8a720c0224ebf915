//! What guessing scores.

use crate::Target;

pub(crate) enum Chance {
    Unknown,
    Fixed(f64),
    /// One over the number of classes.
    OneClassInAll,
    /// The share of positive rows. Averaged over more than two classes, that is one in all.
    Prevalence,
}

impl Chance {
    pub(crate) fn level(self, truth: &Target) -> Option<f64> {
        let classes = truth.classes();
        match self {
            Self::Unknown => None,
            Self::Fixed(level) => Some(level),
            Self::Prevalence if classes?.names.len() == 2 => {
                let positives = *truth.class_counts().get(classes?.positive)?;
                (!truth.is_empty()).then(|| positives as f64 / truth.len() as f64)
            }
            Self::Prevalence | Self::OneClassInAll => Some(1.0 / classes?.names.len() as f64),
        }
    }
}

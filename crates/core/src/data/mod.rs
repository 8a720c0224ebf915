//! What is known of some rows, and what is predicted for them.

mod column;
#[cfg(feature = "fit")]
mod convert;
#[cfg(feature = "fit")]
mod dataset;
mod event_column;
#[cfg(feature = "fit")]
mod features;
#[cfg(feature = "fit")]
mod moments;
mod positive;
mod prediction;
mod provenance;
mod rows;
#[cfg(feature = "fit")]
mod scaling;
mod split;
mod subgroups;
#[cfg(feature = "fit")]
mod sums;
mod survival;
mod target;

pub use self::column::{Column, ColumnRole, LeftOut, Notation, Raw};
pub use self::event_column::{EventColumn, event_by_name};
#[cfg(feature = "fit")]
#[doc(hidden)]
pub use self::features::Centred;
pub use self::positive::positive_by_name;
pub use self::prediction::{Output, Prediction};
pub use self::provenance::Provenance;
pub use self::rows::Rows;
pub use self::split::Split;
pub use self::subgroups::Subgroups;
pub use self::survival::{CumulativeHazard, KaplanMeier, KaplanMeierStep, SurvivalCurves};
pub use self::target::{Classes, Target, Task};
#[cfg(feature = "fit")]
pub use self::{
    convert::{IntoMatrix, IntoValues},
    dataset::Dataset,
    features::Features,
    moments::Moments,
    scaling::Scaling,
    sums::Scatter,
};

use serde::{Deserialize, Serialize};

/// The name of a feature and, if it is categorical, its levels.
///
/// ```
/// use nestcv_core::Column;
///
/// let island = Column::categorical("island", ["Biscoe", "Dream"]);
/// assert_eq!(island.levels.unwrap()[1], "Dream");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Column {
    /// The name, as in the table's header.
    pub name: String,
    /// A categorical cell holds the index of its level. An index past the end is an unseen level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
    /// Whether the numbers were read from dates, so that new rows are read in the same way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_date: bool,
    /// What else a reader must know to give new rows the same meaning.
    #[serde(default, skip_serializing_if = "Notation::is_plain")]
    pub notation: Notation,
    /// The part that it plays. A step hands it on to the columns that it makes from this one.
    #[serde(default, skip_serializing_if = "ColumnRole::is_ordinary")]
    pub role: ColumnRole,
}

/// The part that a column plays in a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnRole {
    /// A feature, which may be penalised or left out.
    #[default]
    Ordinary,
    /// A feature that passes every selection and PCA, and that linear models do not penalise.
    Always,
    /// No feature: its effect is removed from the features.
    Confound,
}

impl ColumnRole {
    /// Whether it is the default.
    pub fn is_ordinary(&self) -> bool {
        *self == Self::Ordinary
    }
}

/// How a column's cells were written in the table that they came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Notation {
    /// Whether they were durations or times of day, which are held as days.
    pub is_duration: bool,
    /// Whether `3.899` meant 3899.
    pub points_between_thousands: bool,
    /// The codes, such as `-999`, that were declared to mean a missing value.
    pub missing_codes: Vec<String>,
}

impl Notation {
    /// Whether there is nothing to know.
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

impl Column {
    /// A column of numbers.
    pub fn numeric(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            levels: None,
            is_date: false,
            notation: Notation::default(),
            role: ColumnRole::Ordinary,
        }
    }

    /// A column of dates, held as days since the start of 1970.
    pub fn date(name: impl Into<String>) -> Self {
        Self { is_date: true, ..Self::numeric(name) }
    }

    /// A column whose cells are indices into `levels`.
    pub fn categorical(
        name: impl Into<String>,
        levels: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self { levels: Some(levels.into_iter().map(Into::into).collect()), ..Self::numeric(name) }
    }

    /// Gives it a role.
    #[must_use]
    pub fn with_role(self, role: ColumnRole) -> Self {
        Self { role, ..self }
    }
}

/// A column of the user's table that is no feature. The audit looks in it for subjects, since
/// leaving out their names does not stop a model from recognising them.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftOut {
    /// The name, as in the table's header.
    pub name: String,
    /// A number for each row, equal where the cells are equal, and NaN where they are missing.
    pub cells: Vec<f64>,
    /// Whether the user chose to leave it out.
    pub is_dropped: bool,
}

/// The kinds of raw cell that most learners cannot use until a step has dealt with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Raw {
    /// Missing values, held as NaN.
    pub missing: bool,
    /// Categorical columns.
    pub categories: bool,
}

impl Raw {
    /// Neither kind.
    pub const NONE: Self = Self { missing: false, categories: false };
    /// Missing values alone.
    pub const MISSING: Self = Self { missing: true, categories: false };
    /// Categories alone.
    pub const CATEGORIES: Self = Self { missing: false, categories: true };
    /// Both kinds.
    pub const ALL: Self = Self { missing: true, categories: true };

    /// The kinds in `self` that are not in `other`.
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self {
            missing: self.missing && !other.missing,
            categories: self.categories && !other.categories,
        }
    }
}

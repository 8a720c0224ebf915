use crate::Reference;

/// How a paper speaks of a learner or a step.
///
/// ```
/// use nestcv_core::{Description, Method, Param};
///
/// const RADIUS: Method = Method::new("a fixed-radius neighbour classifier");
/// let radius = Param::new("r", 0.5).worded("a radius of {}");
/// let description = Description::new("radius").known_as(RADIUS).with(radius);
/// assert_eq!(description.to_string(), "radius r=0.5");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Method {
    /// What it is called in the middle of a sentence.
    pub title: &'static str,
    /// What it is called instead when the target is a time to an event.
    pub survival_title: Option<&'static str>,
    /// The papers that a reader is sent to.
    pub references: &'static [Reference],
    /// What it does with missing cells, to follow "Missing values were".
    pub missing_cells: Option<&'static str>,
}

impl Method {
    /// A method with no references.
    pub const fn new(title: &'static str) -> Self {
        Self { title, survival_title: None, references: &[], missing_cells: None }
    }

    /// Gives its references.
    #[must_use]
    pub const fn citing(self, references: &'static [Reference]) -> Self {
        Self { references, ..self }
    }

    /// Gives it [another title](Self::survival_title) for survival.
    #[must_use]
    pub const fn for_survival(self, title: &'static str) -> Self {
        Self { survival_title: Some(title), ..self }
    }

    /// Says what it does with [missing cells](Self::missing_cells).
    #[must_use]
    pub const fn on_missing(self, missing_cells: &'static str) -> Self {
        Self { missing_cells: Some(missing_cells), ..self }
    }
}

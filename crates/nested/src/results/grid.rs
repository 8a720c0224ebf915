use indexmap::IndexMap;
use nestcv_core::Value;
use nestcv_search::Candidate;

/// The values that some candidates give to one parameter, in one unit.
///
/// `0.1*scale`, `0.1` and `auto` have no order between them, so each lies on an axis of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct GridAxis<'a> {
    /// The parameter's name.
    pub name: &'a str,
    /// The distinct values, in order of first appearance. There is at least one.
    pub points: Vec<GridPoint<'a>>,
}

/// One value on a [`GridAxis`].
#[derive(Clone, Debug, PartialEq)]
pub struct GridPoint<'a> {
    /// The value.
    pub value: &'a Value,
    /// The candidates that have it, by position among those that the axis was made from.
    pub positions: Vec<usize>,
}

impl<'a> GridAxis<'a> {
    /// The axes of these candidates, in order of first appearance.
    pub fn all(candidates: impl IntoIterator<Item = &'a Candidate>) -> Vec<Self> {
        let mut axes: IndexMap<_, IndexMap<String, GridPoint>> = IndexMap::new();
        for (position, candidate) in candidates.into_iter().enumerate() {
            for (name, value) in &candidate.params {
                let points = axes.entry((name.as_str(), value.unit())).or_default();
                let new_point = GridPoint { value, positions: Vec::new() };
                points.entry(value.to_string()).or_insert(new_point).positions.push(position);
            }
        }
        axes.into_iter()
            .map(|((name, _), points)| Self { name, points: points.into_values().collect() })
            .collect()
    }

    /// Whether its values are numbers, plain or relative, and not text.
    pub fn is_numeric(&self) -> bool {
        self.points[0].value.factor().is_some()
    }

    /// The same axis with its numbers in rising order. Text keeps its order.
    #[must_use]
    pub fn sorted(mut self) -> Self {
        let number = |point: &GridPoint| point.value.factor().unwrap_or(0.0);
        self.points.sort_by(|a, b| number(a).total_cmp(&number(b)));
        self
    }
}

//! The grammar of `NAME name=VALUES ...`.

use indexmap::IndexMap;
use nestcv_core::{Error, Result, Value, limits};
use nestcv_search::Draw;

use super::Settings;

/// Parameters that count something, so that points of a logarithmic or random range are rounded.
const COUNTS: [&str; 4] = ["k", "components", "degree", "max_iter"];
/// The axes along which a sweep is cheap. A random search varies the others less often.
const CHEAP: [&str; 4] = ["alpha", "c", "k", "weights"];
const FORMS: &str = "write values as 0.1,1,10 or 1..39:2 or log:1e-3..1e3:7";

/// A family or a step, with the values of its parameters.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) name: String,
    pub(super) axes: IndexMap<String, Axis>,
}

#[derive(Clone, Debug)]
pub(super) enum Axis {
    List(Vec<Value>),
    Between(Range),
}

#[derive(Clone, Debug)]
pub(super) struct Range {
    from: f64,
    to: f64,
    logarithmic: bool,
    whole: bool,
    /// What the numbers are multiples of.
    unit: Option<String>,
}

impl Line {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let tidy =
            |text: String, mark| text.split(mark).map(str::trim).collect::<Vec<_>>().join(mark);
        let tidied = ["=", ","].into_iter().fold(text.to_lowercase(), tidy);
        let mut words = tidied.split_whitespace();
        let mut line =
            Self { name: words.next().unwrap_or_default().into(), axes: IndexMap::new() };
        let mut listed = 0;
        for word in words {
            let Some((name, values)) = word.split_once('=') else {
                let problem = format!("{word:?} in {text:?} is not name=VALUES");
                return Err(Error::setting(problem, FORMS));
            };
            let axis = Axis::parse(values, COUNTS.contains(&name));
            let axis = axis.map_err(|error| error.within(format_args!("{word:?}")))?;
            if let Axis::List(values) = &axis {
                listed += values.len();
                limits::CANDIDATES.check(listed - line.axes.len().min(listed))?;
            }
            if line.axes.insert(name.into(), axis).is_some() {
                let problem = format!("{name:?} is given twice in {text:?}");
                return Err(Error::setting(problem, "list its values once, with commas"));
            }
        }
        Ok(line)
    }

    pub(super) fn is_continuous(&self) -> bool {
        self.axes.values().any(|axis| matches!(axis, Axis::Between(_)))
    }

    /// Every combination of the values, the last name changing fastest.
    pub(super) fn combinations(&self) -> Result<Vec<Settings>> {
        let lists = self.axes.iter().map(|(name, axis)| match axis {
            Axis::List(values) => Ok((name, values.clone())),
            Axis::Between(range) => Ok((name, range.points(None).map_err(|e| e.within(name))?)),
        });
        let lists = lists.collect::<Result<Vec<_>>>()?;
        limits::CANDIDATES
            .check(lists.iter().map(|list| list.1.len()).fold(1, usize::saturating_mul))?;
        Ok(lists.iter().fold(vec![Settings::default()], |all, (name, values)| {
            let each =
                |settings: Settings| values.iter().map(move |value| settings.with(name, value));
            all.into_iter().flat_map(each).collect()
        }))
    }

    /// One random value of each parameter.
    pub(super) fn draw(&self, mut draw: Draw) -> Settings {
        let setting = |(name, axis): (&String, &Axis)| {
            let draw = if CHEAP.contains(&name.as_str()) { &mut draw } else { draw.costly() };
            let value = match axis {
                Axis::List(values) => draw.choice(values).clone(),
                Axis::Between(range) => range.at(draw.uniform(0.0..=1.0)),
            };
            (name.clone(), value)
        };
        self.axes.iter().map(setting).collect()
    }
}

impl Axis {
    fn parse(text: &str, whole: bool) -> Result<Self> {
        let mut values = Vec::new();
        for item in text.split(',') {
            if item.is_empty() {
                return Err(Error::setting("a value is missing", FORMS));
            } else if item.contains("..") {
                match Range::parse(item, whole)? {
                    (range, None) if item == text && (range.logarithmic || !whole) => {
                        return Ok(Self::Between(range));
                    }
                    (range, spacing) => values.extend(range.points(spacing)?),
                }
            } else {
                values.push(Value::parse(item));
            }
            limits::CANDIDATES.check(values.len())?;
        }
        Ok(Self::List(values))
    }
}

impl Range {
    /// Reads `[log:]FROM..TO[:SPACING][*UNIT]`.
    fn parse(text: &str, whole: bool) -> Result<(Self, Option<f64>)> {
        let (text, unit) = text.split_once('*').map_or((text, None), |(t, u)| (t, Some(u.into())));
        let (text, logarithmic) = text.strip_prefix("log:").map_or((text, false), |t| (t, true));
        let (text, spacing) = text.split_once(':').map_or((text, None), |(t, s)| (t, Some(s)));
        let (from, to) = text.split_once("..").unwrap_or_default();
        let number = |text: &str| match Value::parse(text) {
            Value::Number(number) if number.abs() <= limits::MAGNITUDE => Ok(number),
            _ => Err(Error::setting(format!("{text:?} is not a number below 1e100"), FORMS)),
        };
        let range = Self { from: number(from)?, to: number(to)?, logarithmic, whole, unit };
        if logarithmic && range.from.min(range.to) <= 0.0 {
            return Err(Error::setting(
                "a log range must stay above 0",
                "list 0 apart, after a comma",
            ));
        }
        Ok((range, spacing.map(number).transpose()?))
    }

    /// The spacing is a step, or for a logarithmic range the number of points.
    fn points(&self, spacing: Option<f64>) -> Result<Vec<Value>> {
        let length = self.to - self.from;
        let whole_ends = self.from.fract() == 0.0 && self.to.fract() == 0.0;
        let (gaps, share) = match (self.logarithmic, spacing) {
            (true, Some(points)) if points >= 2.0 && points.fract() == 0.0 => {
                (points - 1.0, 1.0 / (points - 1.0))
            }
            (true, _) => {
                let remedy = "end it with 2 or more, as in log:1e-3..1e3:7, or use a random search";
                return Err(Error::setting("the log range has no number of points", remedy));
            }
            (false, step) if step.map_or(whole_ends, |step| step > 0.0) => {
                let gaps = length.abs() / step.unwrap_or(1.0);
                ((gaps + 1e-9).floor(), 1.0 / gaps.max(0.5))
            }
            (false, _) => {
                let remedy = "end it with a step above 0, as in 0..1:0.25, or use a random search";
                return Err(Error::setting("the range has no step", remedy));
            }
        };
        limits::CANDIDATES.check((gaps + 1.0) as usize)?;
        let mut points: Vec<_> =
            (0..=gaps as usize).map(|gap| self.at(gap as f64 * share)).collect();
        points.dedup();
        Ok(points)
    }

    /// The value that lies `share` of the way along.
    fn at(&self, share: f64) -> Value {
        let between = |from: f64, to: f64| from + share * (to - from);
        let number = match self.logarithmic {
            true => 10_f64.powf(between(self.from.log10(), self.to.log10())),
            false => between(self.from, self.to),
        };
        // Twelve digits turn 0.30000000000000004 back into the 0.3 that was meant.
        let number = match self.whole {
            true => number.round(),
            false => format!("{number:.11e}").parse().unwrap_or(number),
        };
        self.unit.clone().map_or(Value::Number(number), |unit| Value::Relative(number, unit))
    }
}

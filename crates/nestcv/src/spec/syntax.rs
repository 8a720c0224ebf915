//! The grammar of `NAME name=VALUES ...`.

use indexmap::IndexMap;
use nestcv_core::catalog::{ParamSpec, Settings};
use nestcv_core::{Error, Result, Value, limits, split_outside_quotes};
use nestcv_search::Draw;

const FORMS: &str = "write values as 0.1,1,10 or 1..39:2 or log:1e-3..1e3:7";

/// The values of the parameters of a family or a step.
#[derive(Clone, Debug)]
pub(super) struct Line {
    params: &'static [ParamSpec],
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

/// The name of the family or step that `text` is about, in lower case, and the rest of the text.
pub(super) fn split_name(text: &str) -> (String, &str) {
    let (name, values) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (name.to_lowercase(), values)
}

fn trimmed_around(text: &str, mark: &str, is_mark: fn(char) -> bool) -> String {
    let parts = split_outside_quotes(text, is_mark).into_iter().map(str::trim);
    parts.collect::<Vec<_>>().join(mark)
}

impl Line {
    /// Reads `name=VALUES ...`. Names that are not among the `params` are refused later.
    pub(super) fn parse(text: &str, params: &'static [ParamSpec]) -> Result<Self> {
        if text.matches('"').count() % 2 == 1 {
            let problem = format!("a quote in {text:?} is not closed");
            return Err(Error::setting(problem, "close it, and double any quote within a label"));
        }
        let tidied = trimmed_around(text, ",", |c| c == ',');
        let tidied = trimmed_around(&tidied, "=", |c| c == '=');
        let mut line = Self { params, axes: IndexMap::new() };
        let mut listed = 0;
        for word in split_outside_quotes(&tidied, char::is_whitespace) {
            if word.is_empty() {
                continue;
            }
            let Some((name, values)) = word.split_once('=') else {
                let problem = format!("{word:?} in {text:?} is not name=VALUES");
                return Err(Error::setting(problem, FORMS));
            };
            let name = &name.to_lowercase();
            let axis = Axis::parse(values, line.param(name).is_some_and(|param| param.is_whole));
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

    fn param(&self, name: &str) -> Option<&ParamSpec> {
        self.params.iter().find(|param| param.name == name)
    }

    pub(super) fn is_continuous(&self) -> bool {
        self.axes.values().any(|axis| matches!(axis, Axis::Between(_)))
    }

    /// Every combination of the values, the last name changing fastest.
    pub(super) fn combinations(&self) -> Result<Vec<Settings>> {
        let mut lists = Vec::new();
        for (name, axis) in &self.axes {
            lists.push(match axis {
                Axis::List(values) => values.clone(),
                Axis::Between(range) => range.points(None).map_err(|error| error.within(name))?,
            });
        }
        limits::CANDIDATES.check(lists.iter().map(Vec::len).fold(1, usize::saturating_mul))?;
        let mut all = vec![Settings::default()];
        for (name, values) in self.axes.keys().zip(&lists) {
            let mut longer = Vec::with_capacity(all.len() * values.len());
            for settings in &all {
                longer.extend(values.iter().map(|value| settings.with(name, value)));
            }
            all = longer;
        }
        Ok(all)
    }

    /// One random value of each parameter.
    pub(super) fn draw(&self, mut draw: Draw) -> Settings {
        let setting = |(name, axis): (&String, &Axis)| {
            let is_cheap = self.param(name).is_some_and(|param| param.is_cheap);
            let draw = if is_cheap { &mut draw } else { draw.costly() };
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
        for item in split_outside_quotes(text, |c| c == ',') {
            if item.is_empty() {
                return Err(Error::setting("a value is missing", FORMS));
            } else if item.contains("..") && !item.contains('"') {
                match Range::parse(&item.to_lowercase(), whole)? {
                    (range, None) if item == text && (range.logarithmic || !whole) => {
                        return Ok(Self::Between(range));
                    }
                    (range, spacing) => values.extend(range.points(spacing)?),
                }
            } else if item.contains(':') {
                // Weights by label, where `Aa` and `aa` may be two classes.
                values.push(Value::Text(item.into()));
            } else {
                values.push(Value::parse(&item.to_lowercase()));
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
        let (steps, share) = match (self.logarithmic, spacing) {
            (true, Some(points)) if points >= 2.0 && points.fract() == 0.0 => {
                (points - 1.0, 1.0 / (points - 1.0))
            }
            (true, _) => {
                let remedy = "end it with 2 or more, as in log:1e-3..1e3:7, or use a random search";
                return Err(Error::setting("the log range has no number of points", remedy));
            }
            (false, step) if step.map_or(whole_ends, |step| step > 0.0) => {
                let steps = length.abs() / step.unwrap_or(1.0);
                ((steps + 1e-9).floor(), 1.0 / steps.max(0.5))
            }
            (false, _) => {
                let remedy = "end it with a step above 0, as in 0..1:0.25, or use a random search";
                return Err(Error::setting("the range has no step", remedy));
            }
        };
        limits::CANDIDATES.check((steps + 1.0) as usize)?;
        let mut points: Vec<_> =
            (0..=steps as usize).map(|step| self.at(step as f64 * share)).collect();
        points.dedup();
        Ok(points)
    }

    /// The value that lies `share` of the way along.
    fn at(&self, share: f64) -> Value {
        let between = |from: f64, to: f64| from + share * (to - from);
        let exact = if self.logarithmic {
            10_f64.powf(between(self.from.log10(), self.to.log10()))
        } else {
            between(self.from, self.to)
        };
        let number = if self.whole {
            exact.round()
        } else {
            // Twelve digits turn 0.30000000000000004 back into the 0.3 that was meant.
            format!("{exact:.11e}").parse().unwrap_or(exact)
        };
        self.unit.clone().map_or(Value::Number(number), |unit| Value::Relative(number, unit))
    }
}

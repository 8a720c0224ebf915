//! Axes that cope with any numbers: none, all equal, huge or tiny.

use std::ops::Range;

use nestcv_core::Value;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::words::clipped;

/// Numbers are drawn as if no larger than this, so that their differences stay finite.
const HUGE: f64 = 1e300;
/// The share of an axis that is left clear at each end.
const PADDING: f64 = 0.05;

#[derive(Clone)]
pub(crate) struct Axis {
    pub(super) title: String,
    pub(super) ticks: Vec<(f64, String)>,
    /// Whether the ticks are numbers, and so get grid lines.
    pub(super) numeric: bool,
    ends: [f64; 2],
    logarithmic: bool,
}

/// The lowest and the highest of `values`, or zeros if there are none.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let values = values.into_iter().filter(|value| !value.is_nan());
    let points = values.map(|value| [value.clamp(-HUGE, HUGE); 2]);
    points.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]).unwrap_or_default()
}

impl Axis {
    /// A linear axis that takes in `values`.
    pub(crate) fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        let size = low.abs().max(high.abs()).max(1e-290);
        let (padding, ticks) = if high - low > 1e-9 * size {
            (PADDING * (high - low), round_numbers(low, high))
        } else {
            (size, vec![(low, Value::Number(tidy(low)).to_string())])
        };
        let ends = [low - padding, high + padding];
        Self { title: clipped(title, 42), ticks, numeric: true, ends, logarithmic: false }
    }

    /// A logarithmic axis if `values` are positive and span at least `ratio`, or else a linear one.
    pub(crate) fn spanning(title: &str, values: impl IntoIterator<Item = f64>, ratio: f64) -> Self {
        let [low, high] = extent(values);
        let linear = Self::linear(title, [low, high]);
        if low < 1.0 / HUGE || high < ratio * low {
            return linear;
        }
        let [first, last] = [low, high].map(f64::log10);
        let stretch = 10_f64.powf((PADDING * (last - first)).min(5.0));
        let ends = [low / stretch, high * stretch];
        let factors: &[f64] = if last - first < 2.5 { &[1.0, 3.0] } else { &[1.0] };
        let stride = ((last - first) / 5.0).ceil();
        let powers = (first / stride).floor() as i32..=(last / stride).ceil() as i32;
        let ticks = powers
            .flat_map(|n| factors.iter().map(move |f| tidy(f * 10_f64.powf(f64::from(n) * stride))))
            .filter(|tick| (ends[0]..=ends[1]).contains(tick))
            .map(|tick| (tick, Value::Number(tick).to_string()));
        Self { ticks: ticks.collect(), ends, logarithmic: true, ..linear }
    }

    /// Names at 0, 1, 2 and so on, in at most `width` characters each. If there are more than
    /// `most`, only some are written.
    pub(crate) fn named(title: &str, names: &[String], most: usize, width: usize) -> Self {
        let ticks = names.iter().enumerate().step_by(names.len().div_ceil(most).max(1));
        Self {
            ticks: ticks.map(|(place, name)| (place as f64, clipped(name, width))).collect(),
            ends: [-0.5, names.len().max(1) as f64 - 0.5],
            numeric: false,
            ..Self::linear(title, [])
        }
    }

    /// Runs the other way: for a vertical axis, downwards.
    pub(crate) fn reversed(mut self) -> Self {
        self.ends.reverse();
        self
    }

    /// Drops the ticks between whole numbers.
    pub(crate) fn whole(mut self) -> Self {
        self.ticks.retain(|(tick, _)| tick.fract() == 0.0);
        self.ticks.iter_mut().for_each(|(tick, text)| *text = Value::Number(*tick).to_string());
        self
    }

    /// How far along the axis `value` is, from 0 to 1.
    pub(crate) fn fraction(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.logarithmic { value.log10() } else { value };
        let [start, end] = self.ends.map(scale);
        ((scale(value) - start) / (end - start)).clamp(0.0, 1.0)
    }
}

/// `number` without the noise that arithmetic leaves in its last digits.
fn tidy(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number) + 0.0
}

fn round_numbers(low: f64, high: f64) -> Vec<(f64, String)> {
    // Plotters compares with an absolute epsilon, so it is given a range between 1 and 10 wide.
    let unit = 10_f64.powf((high - low).log10().floor());
    let padding = PADDING * (high - low);
    let range = RangedCoordf64::from((low - padding) / unit..(high + padding) / unit);
    let tick = |point: f64| tidy((point * 100.0).round() / 100.0 * unit);
    let ticks: Vec<f64> = range.key_points(6_usize).into_iter().map(tick).collect();
    let step = ticks.get(1).map_or(unit, |second| second - ticks[0]);
    let decimals = (-step.log10() - 0.01).ceil() as usize;
    let label = |tick: f64| {
        if decimals <= 5 && low.abs().max(high.abs()) < 1e7 {
            format!("{tick:.decimals$}")
        } else {
            Value::Number(tick).to_string()
        }
    };
    ticks.into_iter().map(|tick| (tick, label(tick))).collect()
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (f64::from(end - start) * self.fraction(*value)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().filter(|_| !hint.weight().allow_light_points());
        ticks.map(|(tick, _)| *tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.ends[0]..self.ends[1]
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, text)| text.clone()).unwrap_or_default()
    }
}

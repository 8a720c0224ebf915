//! Numbers and lists as people read them.

use nestcv_core::Value;

/// A score as people read it: three decimals, or at least three significant digits.
///
/// ```
/// use nestcv_nested::rounded;
///
/// assert_eq!([0.92096, 0.004567, 1234.56].map(rounded), ["0.921", "0.00457", "1235"]);
/// ```
pub fn rounded(number: f64) -> String {
    // The digits that are shown decide, so that 0.0099999 is 0.0100 and not 0.01000.
    let digits = if number.abs() < 1.0 { 2 } else { 3 };
    let size: f64 = format!("{:.digits$e}", number.abs()).parse().unwrap_or(number);
    let decimals = match size {
        0.0 | 0.1..10.0 => 3,
        size @ 1e-4..0.1 => (2.0 - size.log10().floor()) as usize,
        size @ 10.0..1e9 => (3.0 - size.log10().floor()) as usize,
        _ => return format!("{number:.2e}"),
    };
    // Adding 0 turns -0 into 0.
    format!("{:.decimals$}", number + 0.0)
}

/// As [`rounded`], but a number that is only rounding error beside scores of this `size` is 0.
pub fn rounded_beside(number: f64, size: f64) -> String {
    rounded(if number.abs() <= 1e-12 * size { 0.0 } else { number })
}

/// A parameter's value, to four significant digits unless it is whole.
pub fn short(value: &Value) -> Value {
    let shorten = |number: f64| {
        if number.fract() == 0.0 {
            return number;
        }
        format!("{number:.3e}").parse().unwrap_or(number)
    };
    match value {
        Value::Number(number) => Value::Number(shorten(*number)),
        Value::Relative(factor, unit) => Value::Relative(shorten(*factor), unit.clone()),
        Value::Text(_) => value.clone(),
    }
}

/// "a", "a and b", "a, b and c".
pub(super) fn listed(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// "95%".
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}

/// "p = 0.042", or at the ends "p < 0.001" and "p > 0.999".
pub fn p_value(p: f64) -> String {
    match p {
        ..0.00095 => "p < 0.001".into(),
        0.9995.. => "p > 0.999".into(),
        _ => format!("p = {p:.3}"),
    }
}

//! Which values of a column of events mean the event, and which mean censoring. How common a value
//! is never decides: in one cohort most rows have the event, and in the next few do.

use nestcv_core::{
    Error, EventColumn, Result, RunSetting, event_by_name, positive_by_name, words_of_name,
};

use crate::cells::number;
use crate::levels::Lookup;
use crate::message::{listed, quoted};

/// Under a name that ends with one of these, "yes" means that there was no event.
const SURVIVED: [&str; 4] = ["alive", "living", "survived", "survivor"];

/// What is known of the values, apart from their own words.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known<'a> {
    /// The value that the user names as the event, or several with commas between them.
    pub(crate) positive: Option<&'a str>,
    /// How the events were written in a model's training table.
    pub(crate) in_training: Option<&'a EventColumn>,
}

/// What each value of the column means.
pub(crate) struct Codes {
    pub(crate) is_event: Vec<bool>,
    /// Whether they are 1 and 2, and nothing but R's custom says that 2 is the event.
    pub(crate) is_by_custom: bool,
}

impl Codes {
    /// Takes the name of the column and its different values, with any numbers in rising order.
    pub(crate) fn of(column: &str, values: &[String], known: Known) -> Result<Self> {
        let certain = |is_event| Self { is_event, is_by_custom: false };
        if let Some(positive) = known.positive {
            return named(column, values, positive).map(certain);
        }
        let Some(training) = known.in_training else { return by_names(column, values) };
        let Some(remembered) = as_in_training(values, training) else {
            return by_names(column, values);
        };
        let is_same_column =
            training.name.as_ref().is_none_or(|name| words_of_name(name) == words_of_name(column));
        if is_same_column {
            return Ok(certain(remembered));
        }
        // Under another name the same values may mean the opposite, as in `died` and `alive`.
        match by_names(column, values) {
            Ok(codes) if codes.is_event == remembered => Ok(certain(remembered)),
            Err(_) if !is_two_faced(column) && values.len() <= 2 => Ok(certain(remembered)),
            _ => Err(unclear(
                column,
                values,
                format!("which need not mean what they did in {}", quoted_name(training)),
            )),
        }
    }
}

fn quoted_name(column: &EventColumn) -> String {
    quoted(column.name.as_deref().unwrap_or_default())
}

fn named(column: &str, values: &[String], positive: &str) -> Result<Vec<bool>> {
    let lookup = Lookup::new(values);
    let is_one_value = lookup.get(positive).is_some();
    let names = if is_one_value { vec![positive] } else { positive.split(',').collect() };
    let mut is_event = vec![false; values.len()];
    for name in names {
        let Some(value) = lookup.get(name) else {
            let problem = format!("the event {} is never {}", quoted(column), quoted(name));
            let remedy = format!("name one of {} as the event", listed(values));
            return Err(Error::setting(problem, remedy).about(RunSetting::Positive));
        };
        is_event[value] = true;
    }
    Ok(is_event)
}

/// Nothing, if training never saw one of the values.
fn as_in_training(values: &[String], training: &EventColumn) -> Option<Vec<bool>> {
    let known = [training.event.as_slice(), &training.censored].concat();
    let lookup = Lookup::new(&known);
    values.iter().map(|value| Some(lookup.get(value)? < training.event.len())).collect()
}

fn by_names(column: &str, values: &[String]) -> Result<Codes> {
    let pair = match values {
        // A value that says nothing stands in for the one that no row has.
        [only] if number::parse_any(only) == Some(1.0) => [only.as_str(), "0"],
        [only] => [only.as_str(), ""],
        [first, second] => [first.as_str(), second.as_str()],
        _ => return Err(too_many(column, values)),
    };
    let codes = |event: usize, is_by_custom| Codes {
        is_event: (0..values.len()).map(|value| value == event).collect(),
        is_by_custom,
    };
    if let Some(event) = event_by_name(pair) {
        return Ok(codes(event, false));
    }
    if is_two_faced(column) {
        let why = "and under such a name some tables mark the event and others its absence";
        return Err(unclear(column, values, why.into()));
    }
    let asks_survival = words_of_name(column).last().is_some_and(|word| is_survived(word));
    match positive_by_name(pair) {
        Some(yes) if asks_survival => Ok(codes(1 - yes, false)),
        Some(yes) => Ok(codes(yes, false)),
        None if pair.map(number::parse_any) == [Some(1.0), Some(2.0)] && !asks_survival => {
            Ok(codes(1, true))
        }
        None => Err(unclear(column, values, "which does not say what the event is".into())),
    }
}

fn is_survived(word: &str) -> bool {
    SURVIVED.contains(&word)
}

/// Whether a 1 under this name is an event in some tables, and censoring in others. R's `cens` is 1
/// for an event, and the `CNSR` of clinical trials is 1 for none.
fn is_two_faced(column: &str) -> bool {
    let words = words_of_name(column);
    let has = |word: &str| words.iter().any(|other| other == word);
    words.iter().any(|word| word.starts_with("cens") || word == "cnsr")
        || words.last().is_some_and(|word| word == "free")
        || matches!(words.concat().as_str(), "surv" | "survive" | "survival")
        || (has("dead") && has("alive"))
}

fn unclear(column: &str, values: &[String], why: String) -> Error {
    let problem = format!("the event {} holds {}, {why}", quoted(column), listed(values));
    Error::setting(problem, "name the value that is the event").about(RunSetting::Positive)
}

fn too_many(column: &str, values: &[String]) -> Error {
    let problem = format!(
        "the event {} has {} values ({}), but a row either had the event or was censored",
        quoted(column),
        values.len(),
        listed(values)
    );
    let remedy = "name the value or values that are the event, and all others count as censored, \
                  as in a cause-specific model of competing risks";
    Error::data(problem, remedy)
        .about(RunSetting::Positive)
        .or("name any value that means unknown as missing")
        .about(RunSetting::Missing)
}

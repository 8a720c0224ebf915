//! The column that says, of each time, whether it is that of an event or of censoring.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::positive::DENIALS;
use crate::words_of_name;

const EVENT: &str = "dead death deceased died die expired fatal killed event failed failure fail \
    relapse relapsed recurrence recurred progression progressed observed uncensored churned \
    defaulted";
const NO_EVENT: &str =
    "alive living live survived surviving survivor censored censor censoring remission";

/// How a table's column of events was read. A model keeps it, to read other tables likewise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EventColumn {
    /// Its name, if it had one.
    pub name: Option<String>,
    /// The values that were taken for the event.
    pub event: Vec<String>,
    /// The values that were taken for censoring.
    pub censored: Vec<String>,
    /// The codes, such as `9`, that were declared to mean a missing value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_codes: Vec<String>,
}

/// Which of two values is the event, if their words tell. Answers such as `yes` and `1` do not,
/// since their meaning depends on the question.
///
/// ```
/// use nestcv_core::event_by_name;
///
/// assert_eq!(event_by_name(["0:LIVING", "1:DECEASED"]), Some(1));
/// assert_eq!(event_by_name(["not censored", "censored"]), Some(0));
/// assert_eq!(event_by_name(["no", "yes"]), None);
/// ```
pub fn event_by_name(values: [&str; 2]) -> Option<usize> {
    match lean(values[0]).cmp(&lean(values[1])) {
        Ordering::Greater => Some(0),
        Ordering::Less => Some(1),
        Ordering::Equal => None,
    }
}

/// 1 if the words speak of an event, -1 if they speak of its absence, and otherwise 0.
fn lean(value: &str) -> i32 {
    let words = words_of_name(value);
    // As in "relapse-free".
    if words.len() > 1 && words.last().is_some_and(|word| word == "free") {
        return -1;
    }
    let (mut total, mut sign) = (0, 1);
    for word in &words {
        let is_in = |list: &str| i32::from(list.split_whitespace().any(|known| known == word));
        total += sign * (is_in(EVENT) - is_in(NO_EVENT));
        sign = if DENIALS.contains(&word.as_str()) { -1 } else { 1 };
    }
    total.signum()
}

//! Which class is the positive one, when the user has not said.

use std::cmp::{Ordering, Reverse};

/// Words that deny the next one, or mean "no" alone.
pub(super) const DENIALS: &[&str] = &["no", "non", "not", "never", "without"];
/// Prefixes that deny only beside the bare word: `unaffected` is a denial, and `union` is not.
const PREFIXES: &[&str] = &["non", "not", "no", "un", "in"];
const NO: &str = "false negative neg none nil absent absence control controls ctrl healthy normal \
    benign unaffected nein nee nej nie não nao нет 否 无 falsch faux falso negativ negativo négatif 阴性";
const YES: &str = "true yes positive pos present presence case cases";

/// The class whose name says "yes" the most, or "no" the least. If the names do not tell, it is
/// the rarer class, and then the later one.
pub(super) fn default_positive(names: &[String], counts: &[usize]) -> usize {
    if let [first, second] = names
        && let Some(positive) = positive_by_name([first, second])
    {
        return positive;
    }
    (0..names.len()).max_by_key(|&class| Reverse(counts[class])).unwrap_or(0)
}

/// Which of two classes is the positive one, if their names tell.
///
/// ```
/// use nestcv_core::positive_by_name;
///
/// assert_eq!(positive_by_name(["case", "control"]), Some(0));
/// assert_eq!(positive_by_name(["cat", "dog"]), None);
/// ```
pub fn positive_by_name(names: [&str; 2]) -> Option<usize> {
    let [first, second] = names.map(str::to_lowercase);
    match assent(&first, &second).cmp(&assent(&second, &first)) {
        Ordering::Greater => Some(0),
        Ordering::Less => Some(1),
        Ordering::Equal => None,
    }
}

/// How often `name` says "yes", less how often it says "no", given the name of the `other` class.
fn assent(name: &str, other: &str) -> i32 {
    let (name, other) = (name.trim(), other.trim());
    if let Ok(number) = name.parse::<f64>() {
        return if number <= 0.0 { -1 } else { 0 };
    }
    // Beside anything but T, an F is more often "female".
    if name == "n" || (name, other) == ("f", "t") {
        return -1;
    }
    let (words, other_words) = (words(name), words(other));
    let (joined, other_joined) = (words.concat(), other_words.concat());
    if PREFIXES.iter().any(|prefix| joined.strip_prefix(prefix) == Some(&other_joined)) {
        return if assent_of_words(&other_words) < 0 { 1 } else { -1 };
    }
    let sign = match name.chars().last() {
        Some('+') => 1,
        Some('-' | '−' | '–') => -1,
        _ => 0,
    };
    sign + assent_of_words(&words)
}

fn assent_of_words(words: &[&str]) -> i32 {
    let mut total = 0;
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        if DENIALS.contains(word) {
            // "Not healthy" denies a "no".
            let is_double = rest.next().is_some_and(|next| assent_of_word(next) < 0);
            total += if is_double { 1 } else { -1 };
        } else {
            total += assent_of_word(word);
        }
    }
    // As in "disease-free".
    if let [_, .., "free"] = words { total - 1 } else { total }
}

fn assent_of_word(word: &str) -> i32 {
    let is_in = |list: &str| list.split_whitespace().any(|known| known == word);
    if is_in(NO) || word == "0" { -1 } else { i32::from(is_in(YES)) }
}

/// A full stop inside a word stays, so that "grade 1.0" has no word "0".
fn words(name: &str) -> Vec<&str> {
    let parts = name.split(|c: char| !c.is_alphanumeric() && c != '.');
    let mut words = Vec::new();
    for part in parts {
        if part.contains(|c: char| c.is_ascii_digit()) {
            words.push(part.trim_matches('.'));
        } else {
            words.extend(part.split('.').filter(|word| !word.is_empty()));
        }
    }
    words
}

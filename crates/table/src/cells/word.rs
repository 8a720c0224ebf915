//! When two spellings are the same word.

use unicode_normalization::UnicodeNormalization;

/// What the spellings of one level share: the folded text, with no full stop after a word and no
/// `.0` after a whole number.
pub(crate) fn level_key(text: &str) -> String {
    let mut key = folded(text);
    let is_whole = |part: &str| part.trim_start_matches('-').bytes().all(|b| b.is_ascii_digit());
    match key.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if is_whole(whole) => key.truncate(whole.len()),
        Some((word, "")) if word.ends_with(char::is_alphabetic) => key.truncate(word.len()),
        _ => {}
    }
    key
}

/// The spelling with each accent and its letter as one character.
pub(crate) fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// The spelling without letter case, character width, typographic punctuation or repeated spaces.
pub(crate) fn folded(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().map(plain_punctuation).flat_map(char::to_lowercase).collect()
    };
    if lower.contains(char::is_whitespace) {
        lower.split_whitespace().collect::<Vec<_>>().join(" ")
    } else {
        lower
    }
}

fn plain_punctuation(c: char) -> char {
    match c {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2010}'..='\u{2014}' | '\u{2212}' => '-',
        _ => c,
    }
}

/// Whether two spellings that fold alike may still mean different things, as the genotypes `Aa`
/// and `aa`, or `AaBb` and `aabb`, do.
pub(crate) fn case_may_matter(a: &str, b: &str) -> bool {
    let capitals = |text: &str| -> Vec<_> {
        text.chars().filter(|c| c.is_alphabetic()).map(char::is_uppercase).collect()
    };
    let is_code = |text: &str| match text.chars().count() {
        0..=2 => !matches!(folded(text).as_str(), "no" | "ok" | "ja" | "si" | "sí"),
        _ => is_allele_pairs(text),
    };
    (is_code(a) || is_code(b)) && capitals(a) != capitals(b)
}

fn is_allele_pairs(text: &str) -> bool {
    text.as_bytes()
        .chunks(2)
        .all(|pair| matches!(pair, [a, b] if a.is_ascii_alphabetic() && a.eq_ignore_ascii_case(b)))
}

//! What a column's name says about whether it identifies rows or subjects.

const ID_WORDS: &[&str] =
    &["id", "pid", "ptid", "uid", "uuid", "guid", "identifier", "mrn", "seqn"];
const THINGS: &[&str] = &[
    "animal",
    "case",
    "client",
    "customer",
    "donor",
    "household",
    "index",
    "individual",
    "mouse",
    "obs",
    "participant",
    "pat",
    "patient",
    "person",
    "record",
    "respondent",
    "row",
    "sample",
    "serial",
    "specimen",
    "student",
    "subj",
    "subject",
    "user",
    "usubj",
];
const NUMBERINGS: &[&str] = &["", "id", "no", "nr", "num", "number", "code", "name", "names"];

/// Whether a column is named like `visit_id`, `Patient No.` or `rownames`. A name is never more
/// than supporting evidence: the cells must say the same.
///
/// ```
/// use nestcv_core::names_an_identifier;
///
/// assert!(names_an_identifier("sampleId") && !names_an_identifier("patient_age"));
/// ```
pub fn names_an_identifier(name: &str) -> bool {
    let words = words_of_name(name);
    let joined = words.concat();
    let is_id = |word: Option<&String>| word.is_some_and(|word| ID_WORDS.contains(&word.as_str()));
    let mut endings = THINGS.iter().filter_map(|thing| joined.strip_prefix(thing));
    is_id(words.first()) || is_id(words.last()) || endings.any(|end| NUMBERINGS.contains(&end))
}

/// The words of `visit_id`, `Visit ID` or `visitId`, in lower case.
pub fn words_of_name(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if previous.is_lowercase() && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

//! Pairs the samples of two tables by their names.

use std::fmt::{self, Display};

use foldhash::HashMap;
use nestcv_core::{Error, Result, RunSetting};
use serde::{Deserialize, Serialize};

use crate::cells::{self, word};
use crate::message::{count, listed, quoted};

/// How the samples of a table were matched with those of a joined one. It displays as one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Matching {
    /// The number of the first table's rows that were matched.
    pub matched: usize,
    /// The names that the two tables spell differently, as each has them.
    pub respelled: Vec<(String, String)>,
    /// The name of each row of the first table that is left out.
    pub only_in_first: Vec<String>,
    /// The name of each row of the joined table that is not used.
    pub only_in_joined: Vec<String>,
}

impl Display for Matching {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} matched by name", count(self.matched, "row"))?;
        if let Some((first, joined)) = self.respelled.first() {
            let (names, first, joined) = (self.respelled.len(), quoted(first), quoted(joined));
            write!(f, ", {names} of the names in another spelling, as {first} for {joined}")?;
        }
        for (names, table) in [(&self.only_in_first, "first"), (&self.only_in_joined, "joined")] {
            if !names.is_empty() {
                let rows = count(names.len(), "row");
                write!(f, "; {rows} only in the {table} table, left out: {}", listed(names))?;
            }
        }
        Ok(())
    }
}

/// For each of `names`, its position among the `joined` ones, if it is there.
///
/// Equal names match. Of the rest, two match if they alone differ in nothing but what R and
/// spreadsheets do to names: capitals, punctuation, an `X` before a digit, or leading zeros.
///
/// ```
/// use nestcv_table::match_samples;
///
/// let (rows, matching) = match_samples(&["TCGA.02", "TCGA.09", "S1"], &["S1", "TCGA-02"])?;
/// assert_eq!(rows, [Some(1), None, Some(0)]);
/// assert_eq!(matching.only_in_first, ["TCGA.09"]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
///
/// # Errors
///
/// If no name matches, or one matches several rows of the joined table.
pub fn match_samples(
    names: &[impl AsRef<str>],
    joined: &[impl AsRef<str>],
) -> Result<(Vec<Option<usize>>, Matching)> {
    let (names, joined) = (tidied(names), tidied(joined));
    let (rows_of_first, rows_of_joined) = (rows_by_name(&names), rows_by_name(&joined));
    let leftovers_of_first = leftovers(&rows_of_first, &rows_of_joined);
    let leftovers_of_joined = leftovers(&rows_of_joined, &rows_of_first);

    let (mut rows, mut matching) = (Vec::new(), Matching::default());
    let mut is_used = vec![false; joined.len()];
    for name in &names {
        let respelled = || {
            let key = loose_key(name);
            match (&leftovers_of_first.get(&key)?[..], &leftovers_of_joined.get(&key)?[..]) {
                (&[own], &[other]) if own == name => rows_of_joined.get(other),
                _ => None,
            }
        };
        match rows_of_joined.get(name.as_str()).or_else(respelled).map(Vec::as_slice) {
            None => {
                matching.only_in_first.push(name.clone());
                rows.push(None);
            }
            Some(&[row]) => {
                if !is_used[row] && joined[row] != *name {
                    matching.respelled.push((name.clone(), joined[row].clone()));
                }
                is_used[row] = true;
                matching.matched += 1;
                rows.push(Some(row));
            }
            Some(several) => {
                let (rows, name) = (several.len(), quoted(&joined[several[0]]));
                let problem = format!("the joined table has {rows} rows for sample {name}");
                let remedy = "keep one row for each sample, or match on another column";
                return Err(Error::data(problem, remedy).about(RunSetting::On));
            }
        }
    }
    if matching.matched == 0 {
        let (names, joined) = (listed(&names), listed(&joined));
        let problem = format!(
            "no sample is in both tables: the first has {names}, and the joined one has {joined}"
        );
        let remedy = "match on the column that holds the same names";
        return Err(Error::data(problem, remedy).about(RunSetting::On));
    }
    let unused = joined.into_iter().zip(is_used).filter(|(_, is_used)| !is_used);
    matching.only_in_joined = unused.map(|(name, _)| name).collect();
    Ok((rows, matching))
}

/// Refuses samples that share a name, since one could then be trained on and the other tested.
///
/// ```
/// assert!(nestcv_table::refuse_repeated_samples(&["S1", "S2", "S1"]).is_err());
/// ```
pub fn refuse_repeated_samples(names: &[impl AsRef<str>]) -> Result<()> {
    let names = tidied(names);
    let rows = rows_by_name(&names);
    let is_repeated = |&(row, name): &(usize, &String)| {
        rows.get(name.as_str()).is_some_and(|rows| rows.get(1) == Some(&row))
    };
    let repeated: Vec<_> = names.iter().enumerate().filter(is_repeated).map(|it| it.1).collect();
    if repeated.is_empty() {
        return Ok(());
    }
    let problem = format!("several samples have the same name: {}", listed(repeated));
    Err(Error::data(problem, "give each sample a name of its own")
        .or("if they are repeated measures, keep each subject's together")
        .about(RunSetting::Group))
}

/// The rows of each name. A row whose name is missing has none, and so matches nothing.
type RowsByName<'a> = HashMap<&'a str, Vec<usize>>;

fn tidied(names: &[impl AsRef<str>]) -> Vec<String> {
    names.iter().map(|name| word::composed(cells::trim(name.as_ref()))).collect()
}

fn rows_by_name(names: &[String]) -> RowsByName<'_> {
    let mut rows = RowsByName::default();
    for (row, name) in names.iter().enumerate() {
        if !cells::is_missing_word(name) {
            rows.entry(name).or_default().push(row);
        }
    }
    rows
}

/// The names that the other table lacks, by their loose keys.
fn leftovers<'a>(own: &RowsByName<'a>, other: &RowsByName) -> HashMap<String, Vec<&'a str>> {
    let mut by_key = HashMap::<_, Vec<_>>::default();
    for &name in own.keys().filter(|&&name| !other.contains_key(name)) {
        by_key.entry(loose_key(name)).or_default().push(name);
    }
    by_key
}

/// What is left of a name after R's `make.names`, and after being read as a number.
pub(crate) fn loose_key(name: &str) -> String {
    let key = word::level_key(name).replace(|c: char| !c.is_alphanumeric(), ".");
    let starts_with_digit = |text: &&str| text.starts_with(|c: char| c.is_ascii_digit());
    let key = key.strip_prefix('x').filter(starts_with_digit).unwrap_or(&key);
    if key.bytes().all(|byte| byte.is_ascii_digit()) {
        return key.trim_start_matches('0').to_owned();
    }
    key.to_owned()
}

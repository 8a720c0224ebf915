//! The levels of a column of words or codes, with the spellings of each level merged.

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexMap;
use nestcv_core::{Result, RunSetting};

use crate::cells::number::{self, FIRST_INEXACT};
use crate::cells::{self, word};
use crate::message::quoted;
use crate::raw::{RawTable, Stored};
use crate::roles::Role;

pub(crate) struct Levels {
    /// The commonest spelling of each level. Numbers are in order of size.
    pub(crate) names: Vec<String>,
    /// The level of each row.
    pub(crate) indices: Vec<Option<usize>>,
}

/// Which spellings are kept apart.
#[derive(Clone, Copy)]
pub(crate) struct LevelRules {
    /// `Aa` is not `aa`, and `01` is not `1`.
    pub(crate) as_typed: bool,
    /// Among codes such as `EU` and `AS`, `NA` is one more.
    pub(crate) na_may_be_code: bool,
}

struct Spelling {
    cell: Stored,
    text: String,
    number: Option<f64>,
    first_row: usize,
    rows: usize,
}

impl Levels {
    pub(crate) fn of(table: &RawTable, column: usize, rules: LevelRules) -> Result<Self> {
        let mut spellings = spellings(table, column, rules);
        let are_numbers = spellings.iter().all(|spelling| spelling.number.is_some());
        spellings.sort_by_key(|spelling| (Reverse(spelling.rows), spelling.first_row));

        // Each level is led by its commonest spelling.
        let mut leaders = Vec::<&Spelling>::new();
        let mut leaders_by_key = HashMap::<String, Vec<usize>>::default();
        let mut level_of = HashMap::default();
        for spelling in &spellings {
            let key = match spelling.number {
                Some(value) if are_numbers && !rules.as_typed && value.abs() < FIRST_INEXACT => {
                    (value + 0.0).to_string()
                }
                _ => word::level_key(&spelling.text),
            };
            let alike = leaders_by_key.entry(key).or_default();
            let is_same = |&level: &usize| {
                are_numbers || !word::case_may_matter(&leaders[level].text, &spelling.text)
            };
            let level = match (alike.iter().copied().find(is_same), alike.first()) {
                (Some(level), _) => level,
                (None, Some(&other)) if !rules.as_typed => {
                    let other = quoted(&leaders[other].text);
                    let problem = format!("differs from {other} only in letter case");
                    return Err(table
                        .fault(spelling.first_row, column, &problem, "spell them alike")
                        .or("keep them apart by naming the column as categorical")
                        .about(RunSetting::Categorical));
                }
                (None, _) => {
                    alike.push(leaders.len());
                    leaders.push(spelling);
                    leaders.len() - 1
                }
            };
            level_of.insert(spelling.cell, level);
        }

        let size = |level: usize| leaders[level].number.filter(|_| are_numbers).unwrap_or(0.0);
        let mut order: Vec<_> = (0..leaders.len()).collect();
        order.sort_by(|&a, &b| {
            size(a).total_cmp(&size(b)).then_with(|| leaders[a].text.cmp(&leaders[b].text))
        });
        let mut rank = vec![0; order.len()];
        for (position, &level) in order.iter().enumerate() {
            rank[level] = position;
        }
        Ok(Self {
            names: order.iter().map(|&level| leaders[level].text.clone()).collect(),
            indices: table.column(column).map(|cell| Some(rank[*level_of.get(&cell)?])).collect(),
        })
    }
}

/// The rank of each row's group or fold.
pub(crate) fn ranks(
    table: &RawTable,
    column: usize,
    role: Role,
    as_typed: bool,
) -> Result<Vec<usize>> {
    let levels = Levels::of(table, column, LevelRules { as_typed, na_may_be_code: as_typed })?;
    let rank =
        |(row, rank): (_, Option<_>)| rank.ok_or_else(|| role.missing_at(table, row, column));
    levels.indices.into_iter().enumerate().map(rank).collect()
}

/// The different cells of a column, without those that mark a missing value.
fn spellings(table: &RawTable, column: usize, rules: LevelRules) -> Vec<Spelling> {
    let mut tally = IndexMap::<_, _, foldhash::fast::RandomState>::default();
    for (row, cell) in table.column(column).enumerate() {
        tally.entry(cell).or_insert((row, 0)).1 += 1;
    }
    let spelling = |(cell, (first_row, rows))| {
        let text = word::composed(&table.spelling(cell));
        Spelling { cell, number: table.number(cell), text, first_row, rows }
    };
    let mut spellings: Vec<_> = tally.into_iter().map(spelling).collect();

    let present = || spellings.iter().filter(|it| !cells::is_missing_value(&it.text));
    let is_code = |text: &str| text.len() == 2 && text.bytes().all(|b| b.is_ascii_uppercase());
    let are_numbers = present().all(|it| it.number.is_some());
    let na_is_code =
        rules.na_may_be_code && present().count() > 1 && present().all(|it| is_code(&it.text));
    spellings.retain(|it| match it.text.as_str() {
        "NA" => na_is_code,
        text if are_numbers => !cells::is_missing_value(text),
        text => !cells::is_missing_word(text),
    });
    spellings
}

/// Finds a spelling among levels that are already settled.
pub(crate) struct Lookup<'a> {
    names: &'a [String],
    by_key: HashMap<String, Vec<usize>>,
    by_number: HashMap<Stored, Vec<usize>>,
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(names: &'a [String]) -> Self {
        let mut lookup = Self { names, by_key: HashMap::default(), by_number: HashMap::default() };
        for (level, name) in names.iter().enumerate() {
            lookup.by_key.entry(word::level_key(name)).or_default().push(level);
            if let Some(value) = exact_number(name) {
                lookup.by_number.entry(value).or_default().push(level);
            }
        }
        lookup
    }

    pub(crate) fn get(&self, text: &str) -> Option<usize> {
        let text = word::composed(cells::trim(text));
        let mut alike = self.by_key.get(&word::level_key(&text)).into_iter().flatten().copied();
        // A spreadsheet turns the code 01 into the number 1.
        let same_number = || match self.by_number.get(&exact_number(&text)?)?[..] {
            [only] => Some(only),
            _ => None,
        };
        alike.find(|&level| !word::case_may_matter(&self.names[level], &text)).or_else(same_number)
    }
}

fn exact_number(text: &str) -> Option<Stored> {
    number::parse_any(text).filter(|value| value.abs() < FIRST_INEXACT).map(Stored::number)
}

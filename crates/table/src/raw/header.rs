//! The names of a source's columns, so that the caller can say what to keep of each.

use nestcv_core::{Result, RunSetting};

use super::join::Joined;
use super::orientation;
use super::part::Part;
use super::preview::Wanted;
use super::schema::Storage;
use super::table::RawTable;
use super::transposed;
use crate::cells::word;
use crate::matching::refuse_repeated_samples;
use crate::names::NameIndex;
use crate::source::Source;

/// A table, transposed and joined as its source says, whose rows have not yet been read.
pub(crate) struct Header<'a> {
    source: &'a Source,
    first: Part<'a>,
    joined: Option<Joined<'a>>,
    names: Vec<String>,
    allows_repeats: bool,
}

impl<'a> Header<'a> {
    /// The names that the caller expects tell the header from the titles above it.
    pub(crate) fn find<'n>(
        source: &'a Source,
        expected: impl Iterator<Item = &'n str>,
    ) -> Result<Self> {
        let mut wanted: Wanted = expected.map(word::folded).collect();
        wanted.extend(source.id.as_deref().map(word::folded));
        let on = source.join.as_ref().map(|join| join.on.as_str());

        let mut first = if source.transpose {
            transposed::turn(Part::open(source, &Wanted::default())?, &wanted)?
        } else if let Some(on) = on {
            Part::open(source, &Wanted::from_iter([word::folded(on)]))?
        } else {
            let mut part = Part::open(source, &wanted)?;
            orientation::refuse_samples_in_columns(&mut part, &wanted)?;
            part
        };
        let mut names = first.names.clone();
        let mut joined = None;
        if let Some(join) = &source.join {
            let second = Joined::open(&mut first, join, &wanted)?;
            names.extend(second.added_names().cloned());
            joined = Some(second);
        }
        Ok(Self { source, first, joined, names, allows_repeats: false })
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the column is one that only the joined table has.
    pub(crate) fn is_joined(&self, column: usize) -> bool {
        column >= self.first.names.len()
    }

    /// Whether the table is transposed, and no other is joined to it.
    pub(crate) fn is_transposed_alone(&self) -> bool {
        self.source.transpose && self.joined.is_none()
    }

    /// The column that names the samples of a transposed or joined table.
    pub(crate) fn sample_names(&self) -> Option<usize> {
        self.first.sample_names
    }

    /// The column that is copied to the predictions.
    pub(crate) fn id(&self) -> Result<Option<usize>> {
        match &self.source.id {
            Some(id) => NameIndex::new("column", &self.names).find(id, RunSetting::Id).map(Some),
            None => Ok(self.sample_names()),
        }
    }

    /// Lets several samples have one name, which is safe if the rows are split by group.
    pub(crate) fn allow_repeated_samples(&mut self) {
        self.allows_repeats = true;
    }

    /// Takes `1.234` for a doubt, unless the table or the user settles the decimal mark.
    pub(crate) fn expect_decimal_commas(&mut self) {
        self.first.expect_decimal_commas();
        if let Some(joined) = &mut self.joined {
            joined.part.expect_decimal_commas();
        }
    }

    pub(crate) fn read_rows(
        self,
        storage: impl Fn(usize) -> Storage,
        may_be_feature: impl Fn(usize) -> bool,
    ) -> Result<RawTable> {
        let Some(key) = self.sample_names() else {
            return self.first.read_rows(storage, may_be_feature);
        };
        let storage = |column| if column == key { Storage::Spelling } else { storage(column) };
        let mut table = self.first.read_rows(storage, &may_be_feature)?;
        if let Some(joined) = self.joined {
            table = joined.add_to(table, key, self.names, storage, may_be_feature)?;
        }
        let samples = table.spellings(key);
        if !self.allows_repeats {
            refuse_repeated_samples(&samples)?;
        }
        table.name_rows(samples);
        Ok(table)
    }
}

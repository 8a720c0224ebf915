//! The files that a run leaves in its folder.

use std::io::{self, Write};

use nestcv::nested::Findings;
use nestcv::search::Pipeline;
use nestcv::{Result, model_file, report};
use nestcv_table::{Loaded, Reading};
use serde::Serialize;

use crate::folder::{self, Folder};
use crate::{Wording, sheets};

/// The heading in a report over the account of the reading.
pub(crate) const READING: &str = "How the table was read";

/// All that the files are made from.
#[derive(Debug)]
pub struct Outputs<'a> {
    /// What the run found.
    pub findings: &'a Findings,
    /// The final model, unless it has no stored form.
    pub model: Option<&'a Pipeline>,
    /// The table, if the dataset was read from one.
    pub table: Option<&'a Loaded>,
    /// The front end's names for settings.
    pub wording: Wording,
}

impl Outputs<'_> {
    /// Writes the files, and puts them in place together.
    pub fn save(&self, folder: &Folder) -> Result<()> {
        let &Self { findings, model, table, wording } = self;
        let text = |name, text: String| folder.draft(name, |out| out.write_all(text.as_bytes()));
        let reading = table.map(|table| &table.reading);
        let account = reading.map(|reading| reading.worded(wording));
        let details = account.as_deref().map(|account| (READING, account));

        let mut drafts = Vec::new();
        if let Some(model) = model {
            drafts.push(model_file::to_json(model).and_then(|json| text(folder::MODEL, json)));
        }
        drafts.extend([
            folder.draft(folder::PREDICTIONS, |out| sheets::out_of_fold(out, findings, table)),
            folder.draft(folder::CANDIDATES, |out| sheets::candidates(out, findings)),
            folder.draft(folder::FEATURES, |out| sheets::features(out, findings)),
        ]);
        drafts.extend(folder.draft_report(&report::render(findings, details.as_slice())));
        drafts.push(folder.draft(folder::RESULT, |out| write_json(out, findings, reading)));
        folder.publish(drafts)
    }
}

/// Writes a plan or a result as one line of JSON, with how its table was read.
pub fn write_json(
    out: &mut dyn Write,
    body: &impl Serialize,
    reading: Option<&Reading>,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct WithReading<'a, T> {
        #[serde(flatten)]
        body: &'a T,
        #[serde(skip_serializing_if = "Option::is_none")]
        reading: Option<&'a Reading>,
    }
    serde_json::to_writer(&mut *out, &WithReading { body, reading })?;
    writeln!(out)
}

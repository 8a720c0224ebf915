//! A dataset from the arrays that Python has made, with no reading.

use nestcv::{Column, Dataset, EventColumn, Provenance, Result};
use pyo3::prelude::*;

use crate::arrays::{Aligned, Matrix, Numbers, Truth, copy};
use crate::session::Session;

/// Python's `Table`.
#[derive(FromPyObject)]
pub(crate) struct Table<'py> {
    cells: Matrix<'py>,
    columns: Option<Vec<ColumnSpec>>,
    target: Truth<'py>,
    groups: Option<Numbers<'py>>,
    times: Option<Numbers<'py>>,
    /// The names of the features, if they stay in Python and `cells` only describes them.
    external_names: Option<Vec<String>>,
    provenance: ProvenanceSpec,
    always: Vec<String>,
    confounds: Vec<String>,
}

/// Python's `Provenance`.
#[derive(FromPyObject)]
struct ProvenanceSpec {
    outcome: Option<String>,
    event: Option<EventColumnSpec>,
    group: Option<String>,
    time: Option<String>,
    time_labels: Option<Vec<String>>,
}

/// Python's `EventColumn`.
#[derive(FromPyObject)]
pub(crate) struct EventColumnSpec {
    name: Option<String>,
    event: Vec<String>,
    censored: Vec<String>,
}

impl EventColumnSpec {
    pub(crate) fn column(self) -> EventColumn {
        let Self { name, event, censored } = self;
        EventColumn { name, event, censored, ..EventColumn::default() }
    }
}

/// Python's `Column`.
#[derive(FromPyObject)]
struct ColumnSpec {
    name: String,
    levels: Option<Vec<String>>,
    is_date: bool,
}

impl ColumnSpec {
    fn column(self) -> Column {
        match self.levels {
            Some(levels) => Column::categorical(self.name, levels),
            None if self.is_date => Column::date(self.name),
            None => Column::numeric(self.name),
        }
    }
}

impl Table<'_> {
    pub(crate) fn dataset(self, py: Python, session: &Session) -> Result<Dataset> {
        let Self { columns, external_names, provenance, always, confounds, .. } = self;
        let cells = self.cells.lend();
        let target = self.target.read();
        let groups = self.groups.as_ref().map(Aligned::as_array);
        let times = self.times.as_ref().map(Aligned::as_array);
        session.briefly(py, || {
            let columns = columns.map(|all| all.into_iter().map(ColumnSpec::column).collect());
            let features = cells.features(columns, copy)?;
            let mut data = match external_names {
                Some(names) => Dataset::external(names, features, target?)?,
                None => Dataset::new(features, target?)?,
            };
            data = data.with_always(always)?.with_confounds(confounds)?;
            if let Some(groups) = groups {
                data = data.with_groups(groups)?;
            }
            if let Some(times) = times {
                data = data.with_times(times)?;
            }
            let ProvenanceSpec { outcome, event, group, time, time_labels } = provenance;
            if let Some(labels) = time_labels {
                data = data.with_time_labels(labels)?;
            }
            let event = event.map(EventColumnSpec::column);
            Ok(data.with_provenance(Provenance {
                outcome,
                event,
                group,
                time,
                ..Provenance::default()
            }))
        })
    }
}

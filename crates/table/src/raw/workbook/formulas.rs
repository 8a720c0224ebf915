//! Formulas that were never computed. Libraries that write workbooks save no result, or 0.

use calamine::DataRef;
use nestcv_core::{Error, Result};

use crate::message::quoted;

/// What was saved as the result of a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FormulaResult {
    Absent,
    Zero,
    Other,
}

impl FormulaResult {
    pub(super) fn of(saved: &DataRef) -> Self {
        match saved {
            DataRef::Empty => Self::Absent,
            DataRef::Int(0) | DataRef::Float(0.0) => Self::Zero,
            DataRef::DateTime(moment) if moment.as_f64() == 0.0 => Self::Zero,
            _ => Self::Other,
        }
    }
}

/// What the formulas of each column have shown so far.
pub(super) struct Formulas(Vec<ColumnFormulas>);

#[derive(Clone, Default)]
struct ColumnFormulas {
    first_absent: Option<u32>,
    first_zero: Option<u32>,
    has_other: bool,
}

impl Formulas {
    pub(super) fn new(width: usize) -> Self {
        Self(vec![ColumnFormulas::default(); width])
    }

    pub(super) fn add(&mut self, line: u32, column: usize, result: FormulaResult) {
        let seen = &mut self.0[column];
        match result {
            FormulaResult::Absent => seen.first_absent = seen.first_absent.or(Some(line)),
            FormulaResult::Zero => seen.first_zero = seen.first_zero.or(Some(line)),
            FormulaResult::Other => seen.has_other = true,
        }
    }

    /// Zeros are real results, unless the workbook `is_uncomputed` and a column has no others.
    pub(super) fn check(&self, names: &[String], is_uncomputed: bool) -> Result<()> {
        for (seen, name) in self.0.iter().zip(names) {
            let placeholder = seen.first_zero.filter(|_| is_uncomputed && !seen.has_other);
            if let Some(line) = seen.first_absent.or(placeholder) {
                let error = Error::data(
                    "the formula has no saved result, as the workbook was never computed",
                    "open it in a spreadsheet program, recalculate it and save it, or write values",
                );
                return Err(error.within(format_args!("row {line}, column {}", quoted(name))));
            }
        }
        Ok(())
    }
}

//! A column of dates. What one cell leaves open, the others may settle.

use jiff::civil::Date;
use nestcv_core::{Error, Result, RunSetting};

use crate::cells::date::{self, DateOrder, Moment};
use crate::raw::DistinctCells;

/// The ways in which all of a column's cells are dates.
pub(crate) struct DateColumn<'a> {
    cells: &'a DistinctCells<'a>,
    /// At least one.
    fits: Vec<Fit>,
}

/// Each distinct cell, read in one order.
struct Fit {
    order: DateOrder,
    moments: Vec<Moment>,
}

impl<'a> DateColumn<'a> {
    /// Reads `texts`, which stand for the `cells`. Fails with the first row that is no date.
    pub(crate) fn new(cells: &'a DistinctCells, texts: &[impl AsRef<str>]) -> Result<Self, usize> {
        let century = cells.table.century_start;
        let mut fits = Vec::from(DateOrder::ALL.map(|order| Fit { order, moments: Vec::new() }));
        for (text, &row) in texts.iter().map(AsRef::as_ref).zip(&cells.first_rows) {
            let plain = date::parse_plain(text, century);
            fits.retain_mut(|fit| {
                let moment = plain.or_else(|| date::parse_in_order(text, fit.order, century));
                fit.moments.extend(moment);
                moment.is_some()
            });
            if fits.is_empty() {
                return Err(row);
            }
        }
        Ok(Self { cells, fits })
    }

    /// The days of the distinct cells, for each order that the column itself leaves open.
    pub(crate) fn likely_days(&self) -> impl Iterator<Item = Vec<f64>> {
        self.likely_fits().into_iter().map(|fit| fit.days().collect())
    }

    /// The days of each row, unless they are in doubt.
    pub(crate) fn settle(&self) -> Result<Vec<f64>> {
        let fit = self.settled_order()?;
        if let Some(cell) = fit.moments.iter().position(|moment| moment.century_is_unclear) {
            let year = fit.moments[cell].date.year();
            let problem =
                format!("could be in {} or {year}, so its century is unclear", year - 100);
            return Err(or_century_start(self.cells.fault(cell, &problem, "write years in full")));
        }
        if self.cells.table.century_start.is_none() && may_lack_years(&self.cells.texts) {
            let problem = "could be a month and a year, or a day with no year";
            let error = self.cells.fault(0, problem, "write dates with their years in full");
            return Err(or_century_start(error));
        }
        Ok(self.cells.spread(&fit.days().collect::<Vec<_>>()))
    }

    fn settled_order(&self) -> Result<&Fit> {
        let given = self.cells.table.date_order;
        if let Some(fit) = self.fits.iter().find(|fit| Some(fit.order) == given) {
            return Ok(fit);
        }
        let fits = self.likely_fits();
        let differs = |&cell: &usize| {
            fits.iter().any(|fit| fit.moments[cell].days != fits[0].moments[cell].days)
        };
        let Some(cell) = (0..self.cells.texts.len()).find(differs) else {
            return Ok(fits[0]);
        };
        let orders: Vec<_> = fits.iter().map(|fit| fit.order.name()).collect();
        let problem = format!("could be {}", orders.join(" or "));
        Err(self.cells.fault(cell, &problem, "say which").about(RunSetting::DateOrder))
    }

    /// Nearly any date such as `21-02-10` is valid with the day first and with the year first. But
    /// days run through the whole month, and years are few.
    fn likely_fits(&self) -> Vec<&Fit> {
        if let [one, other] = &self.fits[..]
            && other.order == DateOrder::YearFirst
        {
            if one.is_far_likelier_than(other) {
                return vec![one];
            }
            if other.is_far_likelier_than(one) {
                return vec![other];
            }
        }
        self.fits.iter().collect()
    }
}

impl Fit {
    fn days(&self) -> impl Iterator<Item = f64> {
        self.moments.iter().map(|moment| moment.days)
    }

    /// In ascending order, each once.
    fn days_of_month(&self) -> Vec<i8> {
        (1..=31).filter(|&day| self.moments.iter().any(|moment| moment.date.day() == day)).collect()
    }

    /// To be wrong, this needs a table on a few fixed days of the month, that runs from 2007 or
    /// before to 2029 or after, that skips the last Februaries, and that is not sorted.
    fn is_far_likelier_than(&self, other: &Self) -> bool {
        let days = self.days_of_month();
        let fills_months = days.len() >= 10 && days[0] <= 7 && days[days.len() - 1] >= 29;
        let only_other_is_sorted = other.days().is_sorted() && !self.days().is_sorted();
        fills_months && 2 * other.days_of_month().len() <= days.len() && !only_other_is_sorted
    }
}

fn or_century_start(error: Error) -> Error {
    let remedy = "name the first of the 100 years that two-digit years lie in";
    error.or(remedy).about(RunSetting::CenturyStart)
}

/// Whether cells such as `Dec-22` could as well be days of one year. They are taken for months if
/// they then lie much closer together, or leave no month out.
fn may_lack_years(texts: &[impl AsRef<str>]) -> bool {
    let (mut months, mut days) = (Vec::new(), Vec::new());
    for text in texts {
        let Some(month) = date::parse_short_month(text.as_ref()) else { return false };
        let Ok(day) = Date::new(2000, month.month(), (month.year() % 100) as i8) else {
            return false;
        };
        months.push(12 * month.year() + i16::from(month.month()));
        days.push(day.day_of_year());
    }
    if texts.len() < 2 {
        return false;
    }
    let span = |mut steps: Vec<i16>| {
        steps.sort_unstable();
        (steps[steps.len() - 1] - steps[0]) as usize + 1
    };
    let (months, days) = (span(months), span(days));
    !(2 * months <= days || (months == texts.len() && months < days))
}

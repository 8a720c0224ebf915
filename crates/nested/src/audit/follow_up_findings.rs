//! What the audit can find about a time to an event, and the words for it.

use nestcv_core::printable;

/// Two columns that seem to be a follow-up time and its event, though they are not declared so.
#[derive(Clone, Debug)]
pub(super) struct Censored {
    pub(super) time: String,
    pub(super) event: String,
    pub(super) mistake: Mistake,
}

/// The role of the one that is not the target.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mistake {
    TimeIsFeature,
    TimeOrdersRows,
    EventIsFeature,
    EventIsDropped,
}

impl Censored {
    /// The one of the two that is not the target.
    pub(super) fn misplaced(&self) -> &str {
        match self.mistake {
            Mistake::TimeIsFeature | Mistake::TimeOrdersRows => &self.time,
            Mistake::EventIsFeature | Mistake::EventIsDropped => &self.event,
        }
    }

    pub(super) fn problem(&self) -> String {
        let (time, event) = (printable(&self.time), printable(&self.event));
        let harm = match self.mistake {
            Mistake::TimeIsFeature => {
                "that time is known only afterwards, so it cannot be a feature"
            }
            Mistake::TimeOrdersRows => {
                "that time is part of the outcome, and does not put the rows in order"
            }
            Mistake::EventIsFeature => {
                "the event is known only afterwards, and a censored time is only a lower bound"
            }
            Mistake::EventIsDropped => {
                "a censored time is only a lower bound, but is here taken as exact"
            }
        };
        format!(
            "column \"{time}\" seems to say how long each row was followed, and \"{event}\" whether \
             that ended in an event: {harm}"
        )
    }

    /// How to declare the two.
    pub(super) fn remedy(&self) -> String {
        let (time, event) = (printable(&self.time), printable(&self.event));
        format!("make \"{time}\" the target and \"{event}\" its event")
    }
}

/// A feature that seems to come from the follow-up.
#[derive(Clone, Debug)]
pub(super) struct OtherOutcome {
    pub(super) column: String,
    pub(super) sign: Sign,
}

/// What gives it away.
#[derive(Clone, Debug)]
pub(super) enum Sign {
    /// It gives the times of the events almost perfectly.
    TellsTime,
    /// It is the time itself in this share of the rows.
    EqualsTime(f64),
    /// It says in which rows this other column equals the time.
    EventOf(String),
    /// It is never above the time, or never below it.
    BoundsTime,
    /// The time is its difference from this other column.
    GivesTimeWith(String),
    /// Its value, or whether it has one, says whether there was an event.
    TellsEvent,
    /// It is missing in every row whose time is shorter than this.
    MeasuredAfter(f64),
    /// Every row with one of its two values had the event.
    ImpliesEvent,
    /// Its name is that of an outcome.
    Named,
}

impl OtherOutcome {
    pub(super) fn problem(&self) -> String {
        let sign = match &self.sign {
            Sign::TellsTime => "it tells when the events happened".into(),
            Sign::EqualsTime(share) => {
                format!("it equals the time in {:.0}% of the rows", 100.0 * share)
            }
            Sign::EventOf(other) => format!("it is the event of \"{}\"", printable(other)),
            Sign::BoundsTime => "it is a time that hardly ever crosses the target".into(),
            Sign::GivesTimeWith(other) => {
                format!("less \"{}\", it gives the time", printable(other))
            }
            Sign::TellsEvent => "it tells which rows had the event".into(),
            Sign::MeasuredAfter(time) => {
                format!("it is missing in every row whose time is under {time}")
            }
            Sign::ImpliesEvent => "every row with one of its two values had the event".into(),
            Sign::Named => "it is named like one".into(),
        };
        format!("column \"{}\" seems to be an outcome too ({sign})", printable(&self.column))
    }
}

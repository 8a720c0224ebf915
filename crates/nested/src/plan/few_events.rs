//! Times to an event are graded in pairs within each fold, so it is the events that must go round.

use nestcv_core::{Error, Target, count};

/// The default folds hold about this many events each, if they can.
const EVENTS_A_FOLD: usize = 4;

/// The number of folds to try first: the `usual` one, or with few events down to half of it.
pub(super) fn first_choice_of_folds(target: &Target, usual: usize) -> usize {
    match target {
        Target::Classes { .. } | Target::Values(_) => usual,
        Target::Survival { .. } => {
            (target.event_count() / EVENTS_A_FOLD).clamp(usual.div_ceil(2), usual)
        }
    }
}

/// Refuses training rows from which no model could learn when the event comes.
pub(super) fn untrainable(target: &Target, train: &[usize]) -> Option<Error> {
    let (_, events) = target.follow_up()?;
    let error = Error::design("no training row has the event", "use fewer folds");
    train.iter().all(|&row| !events[row]).then_some(error)
}

/// The remedy when no number of folds works, if the events are so few that they are the cause.
pub(super) fn remedy(target: &Target) -> Option<String> {
    target.follow_up()?;
    let events = target.event_count();
    let remedy = format!("no number of folds works with {}, so give more", count(events, "event"));
    (events < 2 * EVENTS_A_FOLD).then_some(remedy)
}

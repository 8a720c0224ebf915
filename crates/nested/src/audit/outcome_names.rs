//! What a column's name says about whether it is a follow-up time or an event. In the numbers alone,
//! such a column looks like any strong predictor.

use nestcv_core::words_of_name;

/// The usual endpoints, such as overall and progression-free survival, and follow-up itself.
const ENDPOINTS: &str = "os pfs dfs rfs dss efs dmfs mfs css pfi dfi ttp ttr tte fu fup follow \
    followup surv srv survival";
/// These name an event, whatever else is in the name.
const EVENTS: &str = "death dead died deceased mortality vital survived alive relapse relapsed \
    recur recurred recurrence progression progressed event cens censor censored censoring cnsr";
/// These do so only alone: a `smoking_status` or a `heart_failure` is known from the start.
const LONE_EVENTS: &str = "status stat outcome delta fail failed failure rel";
/// A `year` or a `day` is more often one of the calendar.
const LENGTHS: &str = "time duration dur hours days week weeks months mos years yrs";
const ENDS: &str = "stop tstop exit";
const STARTS: &str = "start tstart entry wait";
const FILLERS: &str = "overall up free in of on study observed obs last total";
/// These put it before the follow-up, or in somebody else's life.
const ELSEWHERE: &str = "since prior previous prev before baseline history hx family father mother";
/// Words that are often run together with the one before, as in `futime` and `fustat`.
const SUFFIXES: [&str; 6] = ["time", "status", "stat", "days", "months", "years"];
/// Genes that are spelled like endpoints.
const GENES: [&str; 2] = ["TTR", "EFS"];

/// How clearly a name says something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Says {
    No,
    /// As `time` and `status` do, which other tables use for other things.
    Perhaps,
    /// As `futime`, `os_months` and `died` do.
    Plainly,
}

/// The words of a column's name.
pub(super) struct Name(Vec<String>);

impl Name {
    pub(super) fn new(name: &str) -> Self {
        let mut words = Vec::new();
        for word in words_of_name(name) {
            // There is a `time2` and a `death2`, but `OS9` is a gene.
            let bare = word.trim_end_matches(|c: char| c.is_ascii_digit());
            let word = if is_in(ENDPOINTS, bare) { &word } else { bare };
            match SUFFIXES.iter().find(|suffix| word.ends_with(*suffix)) {
                Some(suffix) => {
                    words.extend([&word[..word.len() - suffix.len()], suffix].map(String::from))
                }
                None => words.push(word.into()),
            }
        }
        words.retain(|word| !word.is_empty());
        if GENES.contains(&name) || words.iter().any(|word| is_in(ELSEWHERE, word)) {
            words.clear();
        }
        Self(words)
    }

    /// Whether it names the time for which a row was followed.
    pub(super) fn says_follow_up(&self) -> Says {
        let is_length = self.has(LENGTHS);
        let is_endpoint = self.has(ENDPOINTS) && self.has_only(&[ENDPOINTS]);
        let is_bare = (is_length || self.has(ENDS)) && self.has_only(&[LENGTHS, ENDS]);
        if is_endpoint || (is_length && (self.has(ENDPOINTS) || self.has(EVENTS))) {
            Says::Plainly
        } else if is_bare || (is_length && self.has("to until")) {
            Says::Perhaps
        } else {
            Says::No
        }
    }

    /// Whether it names whether a row had an event.
    pub(super) fn says_event(&self) -> Says {
        let has_no_other_subject = self.has_only(&[ENDPOINTS, LONE_EVENTS]);
        if self.has(EVENTS) || (self.has(ENDPOINTS) && has_no_other_subject) {
            Says::Plainly
        } else if self.has(LONE_EVENTS) && has_no_other_subject {
            Says::Perhaps
        } else {
            Says::No
        }
    }

    /// Whether it names any time at all.
    pub(super) fn says_time(&self) -> bool {
        [LENGTHS, ENDS, STARTS, ENDPOINTS].iter().any(|list| self.has(list))
    }

    fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_in(list, word))
    }

    /// Fillers and single letters, as in `dtime`, do not count.
    fn has_only(&self, lists: &[&str]) -> bool {
        let is_allowed = |word: &str| lists.iter().chain(&[FILLERS]).any(|list| is_in(list, word));
        self.0.iter().all(|word| word.len() == 1 || is_allowed(word))
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

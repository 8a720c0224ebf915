//! How every contestant is timed, and what it reports.

use std::time::Instant;

use serde::{Deserialize, Serialize};

/// A contestant's times and answers. Losses are positive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    pub(crate) times: Times,
    pub(crate) peak_megabytes: Option<f64>,
    /// Each outer fold's score, choice, and mean inner score of every candidate.
    pub(crate) scores: Vec<f64>,
    pub(crate) chosen: Vec<usize>,
    pub(crate) inner: Vec<Vec<f64>>,
    /// Each outer fold's score when the peer fits the candidate that nestcv chose there.
    pub(crate) scores_of_our_choices: Vec<f64>,
    /// How a peer used the cores, and what was timed if the seconds are scaled up from a part.
    pub(crate) method: Option<String>,
}

/// The seconds of each try, in order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Times(Vec<f64>);

impl Times {
    pub(crate) fn tries(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn fastest(&self) -> f64 {
        self.fastest_of_first(self.tries())
    }

    pub(crate) fn fastest_of_first(&self, tries: usize) -> f64 {
        self.0[..tries].iter().copied().fold(f64::INFINITY, f64::min)
    }
}

/// Times seven tries, or as many as begin within two seconds, and gives the last one's value.
pub(crate) fn timed<T>(mut run: impl FnMut() -> T) -> (Times, T) {
    let mut seconds = Vec::new();
    loop {
        let start = Instant::now();
        let value = run();
        seconds.push(start.elapsed().as_secs_f64());
        if seconds.len() == 7 || seconds.iter().sum::<f64>() >= 2.0 {
            return (Times(seconds), value);
        }
    }
}

#[test]
fn later_tries_do_not_count_against_a_peer_that_had_fewer() {
    let times = Times(vec![3.0, 2.0, 1.0]);
    assert_eq!((times.fastest_of_first(2), times.fastest()), (2.0, 1.0));
}

use super::CumulativeHazard;

/// The estimate of Kaplan and Meier (1958) of the share of rows that survive past each time.
///
/// ```
/// use nestcv_core::KaplanMeier;
///
/// let curve = KaplanMeier::new(&[1.0, 2.0, 3.0, 4.0], &[true, false, true, false]);
/// assert_eq!([0.5, 1.0, 3.0].map(|time| curve.at(time)), [1.0, 0.75, 0.375]);
/// assert_eq!((curve.median(), curve.at_risk(3.0)), (Some(3.0), 2));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KaplanMeier {
    steps: Vec<KaplanMeierStep>,
}

/// One of the distinct times of a [`KaplanMeier`] curve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct KaplanMeierStep {
    /// The time.
    pub time: f64,
    /// The rows that could have had the event then.
    pub at_risk: usize,
    /// Those that had it.
    pub events: usize,
    /// Those whose follow-up ended then without it.
    pub censored: usize,
    /// The share that survive past it.
    pub survival: f64,
    /// Greenwood's variance of the logarithm of that share. It is infinite once the share is 0.
    pub greenwood: f64,
}

/// What a curve counts as its event.
#[derive(Clone, Copy)]
enum Counted {
    Events,
    Censorings,
}

impl KaplanMeier {
    /// The curve of rows with these times. A row that is censored at an event's time is at risk.
    ///
    /// # Panics
    /// If there is not one event for each time.
    pub fn new(times: &[f64], events: &[bool]) -> Self {
        Self::of(times, events, Counted::Events)
    }

    /// The reverse curve, whose event is censoring: the chance of still being followed. Events come
    /// first among equal times, so their rows are not at risk of censoring then.
    ///
    /// # Panics
    /// If there is not one event for each time.
    pub fn of_censoring(times: &[f64], events: &[bool]) -> Self {
        Self::of(times, events, Counted::Censorings)
    }

    fn of(times: &[f64], events: &[bool], counted: Counted) -> Self {
        assert_eq!(times.len(), events.len(), "each time has an event or none");
        let mut rows: Vec<(f64, bool)> = times.iter().copied().zip(events.to_vec()).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut remaining, mut survival, mut greenwood) = (rows.len(), 1.0, 0.0);
        let mut steps = Vec::new();
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            let with_event = tied.iter().filter(|&&(_, event)| event).count();
            let (at_risk, events) = match counted {
                Counted::Events => (remaining, with_event),
                Counted::Censorings => (remaining - with_event, tied.len() - with_event),
            };
            if events > 0 {
                let survivors = (at_risk - events) as f64;
                survival *= survivors / at_risk as f64;
                greenwood += events as f64 / (at_risk as f64 * survivors);
            }
            let (time, censored) = (tied[0].0, tied.len() - events);
            steps.push(KaplanMeierStep { time, at_risk, events, censored, survival, greenwood });
            remaining -= tied.len();
        }
        Self { steps }
    }

    /// A step for each distinct time, the earliest first, whether or not the curve falls there.
    pub fn steps(&self) -> &[KaplanMeierStep] {
        &self.steps
    }

    /// The last step at or before `time`.
    fn step_at(&self, time: f64) -> Option<&KaplanMeierStep> {
        self.steps[..self.steps.partition_point(|step| step.time <= time)].last()
    }

    /// The share that survive past `time`. After the last row it stays level.
    pub fn at(&self, time: f64) -> f64 {
        self.step_at(time).map_or(1.0, |step| step.survival)
    }

    /// Greenwood's standard error of that share, or 0 if the share is 0.
    pub fn standard_error(&self, time: f64) -> f64 {
        let step = self.step_at(time).filter(|step| step.survival > 0.0);
        step.map_or(0.0, |step| step.survival * step.greenwood.sqrt())
    }

    /// The number of rows that are at risk at `time`.
    pub fn at_risk(&self, time: f64) -> usize {
        let next = self.steps.partition_point(|step| step.time < time);
        self.steps.get(next).map_or(0, |step| step.at_risk)
    }

    /// The time at which the curve falls to a half, if it does. Where it rests at exactly a half
    /// until a later event, this is the middle of that stretch, as in R's `survfit`.
    pub fn median(&self) -> Option<f64> {
        const ROUNDING: f64 = 1e-9;
        let reaches = self.steps.iter().find(|step| step.survival < 0.5 + ROUNDING)?;
        let passes = self.steps.iter().find(|step| step.survival < 0.5 - ROUNDING);
        Some(reaches.time.midpoint(passes.unwrap_or(reaches).time))
    }

    /// Minus the logarithm of the curve, which is how a prediction holds it.
    ///
    /// # Panics
    /// If a time is not finite.
    pub fn cumulative_hazard(&self) -> CumulativeHazard {
        let points = self.steps.iter().map(|step| (step.time, step.survival));
        CumulativeHazard::of_survival(points).expect("the times are finite")
    }
}

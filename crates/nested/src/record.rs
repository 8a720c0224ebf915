//! The outcome of one job, in a form that can be stored or sent to another machine.

use std::hash::Hash;

use nestcv_core::{Context, Error, ErrorKind, Result};
use nestcv_search::{Pipeline, Trial};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::fold::FoldWork;
use crate::statistics::BatesFold;
use crate::{NestedResult, Plan};

const FORMAT: u32 = 1;

/// The outcome of one of a [`Plan`]'s jobs.
#[derive(Clone, Debug)]
pub struct Record(Contents);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Contents {
    run: String,
    job: usize,
    work: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Work {
    Final {
        trials: Vec<Trial>,
        chosen: usize,
        parted_twins: usize,
        /// Not every model can be stored, so after storage it is fitted again.
        #[serde(skip)]
        pipeline: Option<Pipeline>,
    },
    Fold(Box<FoldWork>),
    Bates(Vec<BatesFold>),
    /// The mean score of each rerun that did not fail.
    Permutations(Vec<Option<f64>>),
}

impl Record {
    /// The job that it is the outcome of.
    pub fn job(&self) -> usize {
        self.0.job
    }

    /// A line with the format and a checksum, and then a line of JSON.
    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_vec(&self.0).expect("a record is plain data");
        [header(&json).into_bytes(), json].join(&b'\n')
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, refusing it if any byte has changed.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut lines = bytes.splitn(2, |&byte| byte == b'\n');
        let (first, json) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        let intact = (first == header(json).as_bytes()).then(|| serde_json::from_slice(json).ok());
        let damaged =
            || refusal("the record is damaged, or from a newer nestcv", "run its job again");
        intact.flatten().map(Self).ok_or_else(damaged)
    }
}

fn header(json: &[u8]) -> String {
    format!("nestcv record {FORMAT} {:032x}", xxh3_128(json))
}

fn refusal(problem: impl Into<String>, remedy: &str) -> Error {
    Error::new(ErrorKind::InvalidFile, problem, remedy)
}

impl Plan {
    /// Runs one of the [`jobs`](Self::jobs).
    pub fn run_job(&self, job: usize, cx: &Context) -> Result<Record> {
        Ok(Record(Contents { work: self.work(job, cx)?, run: self.fingerprint().into(), job }))
    }

    /// Makes the result from one record of each job, in any order.
    pub fn assemble(
        &self,
        records: impl IntoIterator<Item = Record>,
        cx: &Context,
    ) -> Result<NestedResult> {
        let remedy = "give one record for each job of this plan";
        let mut slots = vec![None; self.jobs()];
        for record in records {
            if !self.owns(&record) {
                return Err(refusal("a record is from other data or settings", remedy));
            }
            let Contents { job, work, .. } = record.0;
            if slots[job].replace(work).is_some() {
                return Err(refusal(format!("there are two records of job {job}"), remedy));
            }
        }
        let present = |(job, slot): (usize, Option<Work>)| {
            slot.ok_or_else(|| refusal(format!("there is no record of job {job}"), remedy))
        };
        self.assemble_work(slots.into_iter().enumerate().map(present).collect::<Result<_>>()?, cx)
    }

    /// Whether a record comes from a plan with the same data and settings.
    pub fn owns(&self, record: &Record) -> bool {
        record.0.run == self.fingerprint() && record.job() < self.jobs()
    }

    /// A hash of the data, the splits, the candidates and every other setting. Learners of your
    /// own are told apart only by what they describe.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let (data, outline) = (&self.data, &self.outline);
            let described = (&outline.data, &outline.design, &outline.candidates);
            let mut hasher = Xxh3::new();
            hasher.update(&serde_json::to_vec(&described).expect("an outline is plain data"));
            hasher.update(bytemuck::cast_slice(data.x().to_slice().expect("row-major")));
            (data.features().columns(), data.rows(), &self.sound.splits).hash(&mut hasher);
            format!("{:032x}", hasher.digest128())
        })
    }
}

//! The outcome of one job, in a form that can be stored or sent to another machine.

use nestcv_core::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::work::Work;
use crate::plan::ARITHMETIC_VERSION;

const FORMAT: u32 = 1;

/// The outcome of one of a [`Plan`](crate::Plan)'s jobs.
#[derive(Clone, Debug)]
pub struct Record(Contents);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Contents {
    #[serde(rename = "run")]
    fingerprint: String,
    #[serde(default = "first_version")]
    arithmetic: u32,
    job: usize,
    work: Work,
}

/// The records of the first version of the arithmetic do not state it.
fn first_version() -> u32 {
    1
}

impl Record {
    pub(crate) fn new(fingerprint: &str, job: usize, work: Work) -> Self {
        Self(Contents {
            fingerprint: fingerprint.into(),
            arithmetic: ARITHMETIC_VERSION,
            job,
            work,
        })
    }

    /// The job that it is the outcome of.
    pub fn job(&self) -> usize {
        self.0.job
    }

    pub(crate) fn fingerprint(&self) -> &str {
        &self.0.fingerprint
    }

    pub(crate) fn arithmetic_version(&self) -> u32 {
        self.0.arithmetic
    }

    pub(crate) fn into_work(self) -> Work {
        self.0.work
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
        if first == header(json).as_bytes()
            && let Ok(contents) = serde_json::from_slice(json)
        {
            return Ok(Self(contents));
        }
        let problem = "the record is damaged, or from a newer nestcv";
        Err(Error::new(ErrorKind::InvalidFile, problem, "run its job again"))
    }
}

fn header(json: &[u8]) -> String {
    format!("nestcv record {FORMAT} {:032x}", xxh3_128(json))
}

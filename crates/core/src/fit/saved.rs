use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, ErrorKind, Result};

/// A fitted model or step as it stands in a model file.
///
/// ```
/// use nestcv_core::Saved;
///
/// let saved = Saved::new("weights", &[0.5, 2.0])?;
/// assert_eq!(saved.kind(), "weights");
/// assert_eq!(saved.state::<Vec<f64>>()?, [0.5, 2.0]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    kind: String,
    state: Box<RawValue>,
}

impl Saved {
    /// Stores `state` under the name by which a loader will know it.
    pub fn new(kind: &str, state: &impl Serialize) -> Result<Self> {
        let state = serde_json::value::to_raw_value(state).map_err(|error| {
            Error::setting(format!("{kind} cannot be saved: {error}"), "make its state valid JSON")
        })?;
        Ok(Self { kind: kind.into(), state })
    }

    /// What was saved.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Reads the state back.
    pub fn state<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.state.get()).map_err(|error| self.damaged(error))
    }

    /// The error for a state that is unreadable or contradicts itself.
    pub fn damaged(&self, why: impl Display) -> Error {
        let problem = format!("the saved {:?} is damaged: {why}", self.kind);
        Error::new(ErrorKind::InvalidFile, problem, "save the model again")
    }

    pub(crate) fn unsupported() -> Error {
        let remedy = "implement its `save` method, and read the file with a `model_file::Loader`";
        Error::setting("a model or step of your own cannot be saved", remedy)
    }
}

/// Reads a JSON file that has a `format` number from 1 to `newest`. Errors call the file `what`.
///
/// ```
/// let read = nestcv_core::read_versioned::<serde_json::Value>;
/// assert!(read(br#"{"format": 1}"#, "model", 1).is_ok());
/// assert!(read(br#"{"format": 2}"#, "model", 1).unwrap_err().to_string().contains("newer"));
/// ```
pub fn read_versioned<T: DeserializeOwned>(json: &[u8], what: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format: std::num::NonZeroU32,
    }
    let damaged = |error: serde_json::Error| {
        let fault = if error.is_eof() { "cut short" } else { "damaged, or not from nestcv" };
        let problem = format!("the {what} file is {fault}: {error}");
        Error::new(ErrorKind::InvalidFile, problem, "copy it or write it again")
    };
    let Header { format } = serde_json::from_slice(json).map_err(damaged)?;
    if format.get() > newest {
        let problem = format!("the {what} file has format {format}, from a newer nestcv");
        return Err(Error::new(ErrorKind::InvalidFile, problem, "upgrade nestcv"));
    }
    serde_json::from_slice(json).map_err(damaged)
}

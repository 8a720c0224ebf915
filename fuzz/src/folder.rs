//! The kinds of file in a folder that are read back: records, a run's result and an evaluation.

use nestcv::nested::{Evaluation, Findings, Record};
use nestcv::prelude::*;
use nestcv::report;

use crate::data::{CLASSES, EVENTS, VALUES, small_run};
use crate::models::{assert_is_shown_safely, evaluated};

pub(crate) fn file(bytes: &[u8]) -> bool {
    let findings = std::str::from_utf8(bytes).ok().and_then(|json| Findings::from_json(json).ok());
    if let Some(findings) = &findings {
        assert!(!findings.to_string().contains('\x1b'));
        assert!(!report::html(findings, &[]).contains("<script"));
    }
    let evaluation = std::str::from_utf8(bytes).ok().and_then(|it| Evaluation::from_json(it).ok());
    if let Some(evaluation) = &evaluation {
        assert_is_shown_safely(evaluation);
    }
    findings.is_some() || evaluation.is_some() || Record::from_bytes(bytes).is_ok()
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let files = |(model, data): (&str, &Dataset)| -> nestcv::Result<_> {
        let spec = SpaceSpec::new().model(model).step("select k=1");
        let (plan, cx) = (small_run(&spec, data)?.permutations(2).plan(data)?, Context::new());
        let result = plan.run(&cx)?;
        let evaluation = evaluated(result.model()).expect("the model takes its own columns");
        Ok([result.to_json().into(), evaluation.to_json().into(), plan.run_job(1, &cx)?.to_bytes()])
    };
    let runs = [("knn k=1,2", &*CLASSES), ("knn k=1,2", &VALUES), ("cox alpha=0.1,0.01", &EVENTS)];
    runs.into_iter().flat_map(|run| files(run).unwrap()).collect()
}

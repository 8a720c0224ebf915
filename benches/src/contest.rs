//! Runs the contestants of each workload, checks their answers and prints the table.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use nestcv::Dataset;
use nestcv::nested::{Findings, Plan, rounded};
use nestcv_benches::{Peer, Splits, Workload};

use crate::ours::{OtherWays, Ours};
use crate::timing::{Outcome, ask, fastest, peer_script, program, python};
use crate::{folder, smartcore_loop};

#[derive(Default)]
pub(crate) struct Contest {
    alone: bool,
    interfaces: bool,
    /// The seconds above which a peer of the trees is timed on a part of its job.
    patience: f64,
    /// Our ratio to scikit-learn's grid search on each workload.
    ratios: Vec<f64>,
    misses: Vec<String>,
    disagreements: Vec<String>,
}

impl Contest {
    pub(crate) fn start(alone: bool, interfaces: bool, patience: f64) -> Self {
        println!("{} threads\n", rayon::current_num_threads());
        println!("| Workload | Contestant | Seconds | Peak MB | Ratio | Target | Remarks |");
        println!("|---|---|--:|--:|--:|--:|---|");
        Self { alone, interfaces, patience, ..Self::default() }
    }

    pub(crate) fn run(&mut self, workload: &Workload) -> Result<()> {
        let (data, temporary) = (workload.dataset(), tempfile::tempdir()?);
        let (plan, folder) = (workload.plan(&data)?, temporary.path());
        folder::write(folder, workload, &data, &plan)?;
        let Ours { outcome: ours, other_ways } =
            ask(Command::new(std::env::current_exe()?).arg("--contestant").arg(folder))?;
        let remarks = match other_ways {
            Some(OtherWays { whole_run, one_thread, parallelism }) => format!(
                "whole run {} s; {:.2} times one thread; work/chain {parallelism:.0}",
                rounded(whole_run),
                one_thread / ours.seconds
            ),
            None => format!("{} {:.4}", workload.metric, mean(&ours.scores)),
        };
        print_row(&workload.name, "**nestcv**", &ours, ["", ""], &remarks);

        let megabytes = (data.nrows() * (data.ncols() + workload.levels) * 8) as f64 / 1e6;
        let allowed = 100.0 + (4 + 2 * rayon::current_num_threads()) as f64 * megabytes;
        if ours.peak_megabytes > Some(allowed) && !workload.model.starts_with("sv") {
            self.misses.push(format!("{}: over {allowed:.0} MB", workload.name));
        }
        if self.alone {
            return Ok(());
        }
        if self.interfaces
            && let Some(OtherWays { whole_run, .. }) = other_ways
        {
            folder::write_table(folder, &data)?;
            self.interfaces(workload, folder, &ours, whole_run)?;
        }
        for &(peer, target) in &workload.peers {
            let name = format!("{peer:?}");
            let Some(theirs) = self.measure(peer, workload, &data, &plan, folder)? else {
                println!("| | {name} | | | | | not installed |");
                continue;
            };
            let remarks = match peer {
                Peer::RidgeCV => "a different job: leave-one-out, after scaling".into(),
                _ if workload.has_trees() => side_by_side(workload, &ours, &theirs),
                _ => self.agreement(workload, &name, &ours, &theirs),
            };
            if peer == Peer::GridSearchCV {
                self.ratios.push(theirs.seconds / ours.seconds);
            }
            self.rival(&workload.name, &name, ours.seconds, &theirs, target, &remarks);
        }
        Ok(())
    }

    /// Times a peer, if it is installed.
    fn measure(
        &self,
        peer: Peer,
        workload: &Workload,
        data: &Dataset,
        plan: &Plan,
        folder: &Path,
    ) -> Result<Option<Outcome>> {
        let name = format!("{peer:?}");
        match peer {
            Peer::Smartcore => Ok(Some(smartcore_loop::measure(data, plan))),
            Peer::Glmnet | Peer::Ranger => {
                let package = name.to_lowercase();
                if !r_has(&package) {
                    return Ok(None);
                }
                folder::write_folds(folder, data, plan)?;
                let mut script = Command::new("Rscript");
                script.current_dir(peer_script("")).arg(format!("{package}.R"));
                ask(script.arg(std::path::absolute(folder)?))
            }
            Peer::Coxnet => {
                folder::write_folds(folder, data, plan)?;
                ask(python("coxnet.py").arg(folder))
            }
            _ if workload.has_trees() => {
                ask(python("trees.py").arg(name).arg(folder).arg(self.patience.to_string()))
            }
            _ => ask(python("nested.py").arg(name).arg(folder)),
        }
    }

    /// The whole run through the command line, with reading the table, and through Python.
    fn interfaces(
        &mut self,
        workload: &Workload,
        folder: &Path,
        ours: &Outcome,
        whole_run: f64,
    ) -> Result<()> {
        let mut command = Command::new(program()?);
        command.arg("run").arg(folder.join("table.csv")).args(workload.options()).arg("--json");
        let (seconds, output) = fastest(|| command.output());
        let output = output?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let scores = Findings::from_json(std::str::from_utf8(&output.stdout)?)?.estimate.scores;
        let by_python: Outcome = ask(python("nested.py").arg("nestcv").arg(folder))?;
        if by_python.seconds > 1.15 * whole_run + 0.005 {
            self.misses.push(format!("{}: Python is over 15% and 5 ms behind Rust", workload.name));
        }
        let by_program = Outcome { seconds, scores, ..Outcome::default() };
        for (name, outcome) in [("nestcv run", by_program), ("nestcv.nested_cv", by_python)] {
            let remarks = self.agreement(workload, name, ours, &outcome);
            print_row("", name, &outcome, ["", ""], &format!("whole run; {remarks}"));
        }
        Ok(())
    }

    /// Prints a peer's row. A target of 0 is none.
    pub(crate) fn rival(
        &mut self,
        workload: &str,
        peer: &str,
        ours: f64,
        theirs: &Outcome,
        target: f64,
        remarks: &str,
    ) {
        let ratio = theirs.seconds / ours;
        if ratio < target {
            self.misses.push(format!("{workload}: {ratio:.2} times {peer}, not {target}"));
        }
        let target = if target > 0.0 { target.to_string() } else { String::new() };
        print_row("", peer, theirs, [&format!("{ratio:.1}"), &target], remarks);
    }

    /// In each fold the scores must be close, unless the peer chose another candidate that by its
    /// own inner scores was as close to ours.
    fn agreement(
        &mut self,
        workload: &Workload,
        peer: &str,
        ours: &Outcome,
        theirs: &Outcome,
    ) -> String {
        let exact = workload.step.is_none()
            && ["ridge", "knn"].iter().any(|m| workload.model.starts_with(m));
        // Two solvers that both meet their tolerance can still class one borderline row apart.
        let tolerance = if exact { 1e-8 } else { (1.001 * one_row(workload)).max(5e-3) };
        let (mut largest, mut near_ties) = (0.0_f64, 0);
        for (fold, (our_score, their_score)) in ours.scores.iter().zip(&theirs.scores).enumerate() {
            let gap = match (theirs.chosen.get(fold), theirs.inner.get(fold)) {
                (Some(&theirs), Some(inner)) if theirs != ours.chosen[fold] => {
                    near_ties += 1;
                    inner[theirs] - inner[ours.chosen[fold]]
                }
                _ => our_score - their_score,
            };
            largest = largest.max(gap.abs());
        }
        let ties =
            if near_ties > 0 { format!(", with {near_ties} near ties") } else { String::new() };
        if largest <= tolerance && ours.scores.len() == theirs.scores.len() {
            return format!("same answers to {largest:.0e}{ties}");
        }
        self.disagreements.push(format!("{}: {peer} is {largest:.0e} away", workload.name));
        format!("**answers differ by {largest:.0e}**")
    }

    /// Prints the conclusions, and tells whether all answers agreed.
    pub(crate) fn finish(self) -> bool {
        if !self.ratios.is_empty() {
            let logarithms: Vec<f64> = self.ratios.iter().map(|ratio| ratio.ln()).collect();
            println!(
                "\nGeometric mean against GridSearchCV: {:.0} times.",
                mean(&logarithms).exp()
            );
        }
        self.misses.iter().for_each(|miss| println!("Missed: {miss}."));
        self.disagreements.iter().for_each(|fault| println!("Different: {fault}."));
        self.disagreements.is_empty()
    }
}

/// The mean scores over the outer folds that the peer did, and how it was timed.
fn side_by_side(workload: &Workload, ours: &Outcome, theirs: &Outcome) -> String {
    let (their_score, our_score) =
        (mean(&theirs.scores), mean(&ours.scores[..theirs.scores.len()]));
    let scores = format!("{} {their_score:.4} beside our {our_score:.4}", workload.metric);
    match &theirs.method {
        Some(method) => format!("{scores}; {method}"),
        None => scores,
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// What one row of an outer fold is worth, if the metric counts rows.
fn one_row(workload: &Workload) -> f64 {
    match (workload.metric.as_str(), workload.splits, workload.shape) {
        ("accuracy", Splits::Folds(folds), Some((rows, _))) => 1.0 / (rows / folds) as f64,
        _ => 0.0,
    }
}

pub(crate) fn print_row(
    workload: &str,
    who: &str,
    outcome: &Outcome,
    [ratio, target]: [&str; 2],
    remarks: &str,
) {
    let peak = outcome.peak_megabytes.map(|peak| format!("{peak:.0}")).unwrap_or_default();
    println!(
        "| {workload} | {who} | {} | {peak} | {ratio} | {target} | {remarks} |",
        rounded(outcome.seconds)
    );
}

/// Debian's packages are `r-cran-glmnet`, `r-cran-ranger` and `r-cran-jsonlite`.
fn r_has(package: &str) -> bool {
    let load = format!("library({package}); library(jsonlite)");
    let probe = Command::new("Rscript").args(["-e", &load]).output();
    probe.is_ok_and(|output| output.status.success())
}

//! Runs the contestants of each workload, checks their answers and prints the table.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use nestcv::Dataset;
use nestcv::nested::{Findings, Plan, rounded};
use nestcv_benches::{Peer, Workload};

use crate::agreement::{Agreement, tolerance};
use crate::args::Args;
use crate::ours::{OtherWays, Ours};
use crate::programs::{ask, printed_by, program, python, r_script, seconds_of_build};
use crate::timing::{Outcome, Times, timed};
use crate::{folder, smartcore_loop};

pub(crate) struct Contest<'a> {
    args: &'a Args,
    /// Our ratio on each workload to scikit-learn's grid search, and to the build of `--against`.
    to_grid_search: Vec<f64>,
    to_other_build: Vec<f64>,
    misses: Vec<String>,
    disagreements: Vec<String>,
}

impl<'a> Contest<'a> {
    pub(crate) fn start(args: &'a Args) -> Result<Self> {
        println!("{} threads\n", rayon::current_num_threads());
        if !args.quick {
            println!("{}", printed_by(&mut python("versions.py"))?);
        }
        println!("| Workload | Contestant | Seconds | Peak MB | Ratio | Target | Remarks |");
        println!("|---|---|--:|--:|--:|--:|---|");
        Ok(Self {
            args,
            to_grid_search: Vec::new(),
            to_other_build: Vec::new(),
            misses: Vec::new(),
            disagreements: Vec::new(),
        })
    }

    pub(crate) fn run(&mut self, workload: &Workload) -> Result<()> {
        let (data, temporary) = (workload.dataset(), tempfile::tempdir()?);
        let (plan, folder) = (workload.plan(&data)?, temporary.path());
        folder::write(folder, workload, &data, &plan)?;
        let Ours { outcome: ours, other_ways } = self.time_nestcv(workload, &data, folder)?;
        if let Some(build) = &self.args.against {
            self.other_build(build, workload, &ours)?;
        }
        if self.args.quick {
            return Ok(());
        }
        if let Some(OtherWays { whole_run, .. }) = other_ways {
            folder::write_table(folder, &data)?;
            self.interfaces(workload, folder, &ours, whole_run)?;
        }
        folder::write_choices(folder, &ours.chosen)?;
        for &(peer, target) in &workload.peers {
            if peer.is_optional() && !self.args.all_peers {
                continue;
            }
            let name = format!("{peer:?}");
            let Some(theirs) = self.time_peer(peer, workload, &data, &plan, folder, &ours)? else {
                println!("| | {name} | | | | | not installed |");
                continue;
            };
            let remarks = match peer {
                Peer::RidgeCV => "a different job: leave-one-out, after scaling".into(),
                _ if workload.has_trees() => side_by_side(workload, &ours, &theirs),
                _ => self.agreement(workload, &name, &ours, &theirs),
            };
            let ratio = self.compare(&workload.name, &name, &ours.times, &theirs, target, &remarks);
            if peer == Peer::GridSearchCV {
                self.to_grid_search.push(ratio);
            }
        }
        Ok(())
    }

    fn time_nestcv(&mut self, workload: &Workload, data: &Dataset, folder: &Path) -> Result<Ours> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--contestant").arg(folder);
        // No file that the program reads holds a sparse table.
        if self.args.times_every_way() && !data.features().is_sparse() {
            command.arg("--every-way");
        }
        let ours: Ours = ask(&mut command)?;
        let remarks = match ours.other_ways {
            Some(OtherWays { whole_run, one_thread, parallelism }) => format!(
                "whole run {} s; {:.2} times one thread; work/chain {parallelism:.0}",
                rounded(whole_run),
                one_thread / ours.outcome.times.fastest()
            ),
            None => format!("{} {:.4}", workload.metric, mean(&ours.outcome.scores)),
        };
        print_row(&workload.name, "**nestcv**", &ours.outcome, ["", ""], &remarks);

        // A sparse cell has an index too, and is held by rows and by columns.
        let cell_bytes =
            if data.features().is_sparse() || workload.levels > 0 { 24.0 } else { 8.0 };
        let megabytes = data.features().stored_cells() as f64 * cell_bytes / 1e6;
        let allowed = 100.0 + (4 + 2 * rayon::current_num_threads()) as f64 * megabytes;
        if ours.outcome.peak_megabytes > Some(allowed) && !workload.model.starts_with("sv") {
            self.misses.push(format!("{}: over {allowed:.0} MB", workload.name));
        }
        Ok(ours)
    }

    fn other_build(&mut self, build: &Path, workload: &Workload, ours: &Outcome) -> Result<()> {
        if let Some(seconds) = seconds_of_build(build, &self.args.suite_flags(), &workload.name)? {
            let ratio = seconds / ours.times.fastest();
            println!("| | the other commit | {} | | {ratio:.2} | | |", rounded(seconds));
            self.to_other_build.push(ratio);
        }
        Ok(())
    }

    /// Times a peer, if it is installed.
    fn time_peer(
        &self,
        peer: Peer,
        workload: &Workload,
        data: &Dataset,
        plan: &Plan,
        folder: &Path,
        ours: &Outcome,
    ) -> Result<Option<Outcome>> {
        let name = format!("{peer:?}");
        match peer {
            Peer::Smartcore => Ok(Some(smartcore_loop::measure(data, plan, &ours.chosen))),
            Peer::Glmnet | Peer::Pls | Peer::Ranger => {
                let Some(mut script) = r_script(&name.to_lowercase()) else { return Ok(None) };
                folder::write_folds(folder, data, plan)?;
                ask(script.arg(std::path::absolute(folder)?))
            }
            Peer::Coxnet => {
                folder::write_folds(folder, data, plan)?;
                ask(python("coxnet.py").arg(folder))
            }
            _ if workload.has_trees() => {
                ask(python("trees.py").arg(name).arg(folder).arg(self.args.patience.to_string()))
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
        let (times, output) = timed(|| command.output());
        let output = output?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let scores = Findings::from_json(std::str::from_utf8(&output.stdout)?)?.estimate.scores;
        let by_python: Outcome = ask(python("nested.py").arg("nestcv").arg(folder))?;
        if by_python.times.fastest() > 1.15 * whole_run + 0.005 {
            self.misses.push(format!("{}: Python is over 15% and 5 ms behind Rust", workload.name));
        }
        let by_program = Outcome { times, scores, ..Outcome::default() };
        for (name, outcome) in [("nestcv run", by_program), ("nestcv.nested_cv", by_python)] {
            let remarks = self.agreement(workload, name, ours, &outcome);
            print_row("", name, &outcome, ["", ""], &format!("whole run; {remarks}"));
        }
        Ok(())
    }

    /// Prints a peer's row, and gives our ratio to it. A target of 0 is none.
    ///
    /// Only as many tries count on each side as the slower had time for.
    pub(crate) fn compare(
        &mut self,
        workload: &str,
        peer: &str,
        ours: &Times,
        theirs: &Outcome,
        target: f64,
        remarks: &str,
    ) -> f64 {
        let tries = ours.tries().min(theirs.times.tries());
        let ratio = theirs.times.fastest_of_first(tries) / ours.fastest_of_first(tries);
        if ratio < target {
            self.misses.push(format!("{workload}: {ratio:.2} times {peer}, not {target}"));
        }
        let target = if target > 0.0 { target.to_string() } else { String::new() };
        let counted = format!("best of {tries} each");
        let mut notes = vec![remarks, theirs.method.as_deref().unwrap_or_default(), &counted];
        notes.retain(|note| !note.is_empty());
        print_row("", peer, theirs, [&format!("{ratio:.1}"), &target], &notes.join("; "));
        ratio
    }

    fn agreement(
        &mut self,
        workload: &Workload,
        peer: &str,
        ours: &Outcome,
        theirs: &Outcome,
    ) -> String {
        let agreement = Agreement::between(ours, theirs, tolerance(workload));
        if !agreement.holds {
            let fault = format!("{}: {peer} is {:.0e} away", workload.name, agreement.distance);
            self.disagreements.push(fault);
        }
        agreement.remarks()
    }

    /// Prints the conclusions, and tells whether all answers agreed.
    pub(crate) fn finish(self) -> bool {
        println!();
        print_mean("GridSearchCV", &self.to_grid_search);
        print_mean("the other commit", &self.to_other_build);
        self.misses.iter().for_each(|miss| println!("Missed: {miss}."));
        self.disagreements.iter().for_each(|fault| println!("Different: {fault}."));
        self.disagreements.is_empty()
    }
}

/// The mean scores over the outer folds that the peer did.
fn side_by_side(workload: &Workload, ours: &Outcome, theirs: &Outcome) -> String {
    let (their_score, our_score) =
        (mean(&theirs.scores), mean(&ours.scores[..theirs.scores.len()]));
    format!("{} {their_score:.4} beside our {our_score:.4}", workload.metric)
}

fn print_mean(peer: &str, ratios: &[f64]) {
    if !ratios.is_empty() {
        let logarithms: Vec<f64> = ratios.iter().map(|ratio| ratio.ln()).collect();
        let (rows, ratio) = (ratios.len(), rounded(mean(&logarithms).exp()));
        println!("Geometric mean of {rows} rows against {peer}: {ratio} times.");
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn print_row(
    workload: &str,
    who: &str,
    outcome: &Outcome,
    [ratio, target]: [&str; 2],
    remarks: &str,
) {
    let peak = outcome.peak_megabytes.map(|peak| format!("{peak:.0}")).unwrap_or_default();
    let seconds = rounded(outcome.times.fastest());
    println!("| {workload} | {who} | {seconds} | {peak} | {ratio} | {target} | {remarks} |");
}

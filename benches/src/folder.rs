//! A workload as files, for the contestants in other processes.

use std::fs;
use std::path::Path;

use anyhow::Result;
use nestcv::folds::{KFold, Splitter, StratifiedKFold};
use nestcv::nested::Plan;
use nestcv::{Dataset, Features, Rows, Split};
use nestcv_benches::Workload;
use nestcv_benches::data::target_numbers;
use serde_json::json;

/// Writes `job.json`, and the cells, the target and any events as raw doubles.
pub(crate) fn write(folder: &Path, workload: &Workload, data: &Dataset, plan: &Plan) -> Result<()> {
    let candidates = &plan.outline().candidates;
    let columns = data.features().columns();
    let is_categorical: Vec<bool> = columns.iter().map(|column| column.levels.is_some()).collect();
    let job = json!({
        "workload": workload,
        "rows": data.nrows(),
        "is_categorical": is_categorical,
        "candidates": candidates,
    });
    fs::write(folder.join("job.json"), job.to_string())?;
    if data.features().is_sparse() {
        fs::write(folder.join("entries.bin"), bytemuck::cast_slice(&entries(data.features())))?;
    } else {
        let cells = data.x().to_slice().expect("row-major");
        fs::write(folder.join("x.bin"), bytemuck::cast_slice(cells))?;
    }
    if let Some((_, events)) = data.target().follow_up() {
        let events: Vec<f64> = events.iter().copied().map(f64::from).collect();
        fs::write(folder.join("events.bin"), bytemuck::cast_slice(&events))?;
    }
    Ok(fs::write(folder.join("y.bin"), bytemuck::cast_slice(&target_numbers(data.target())))?)
}

/// The row, the column and the value of each cell that is not 0.
fn entries(x: &Features) -> Vec<[f64; 3]> {
    let (mut entries, mut buffer) = (Vec::new(), Vec::new());
    for row in 0..x.nrows() {
        let cells = x.tile(row..row + 1, 0..x.ncols(), &mut buffer).iter().enumerate();
        let stored = cells.filter(|(_, cell)| **cell != 0.0);
        entries.extend(stored.map(|(j, &cell)| [row as f64, j as f64, cell]));
    }
    entries
}

/// Writes `choices.json`, with nestcv's candidate in each outer fold.
pub(crate) fn write_choices(folder: &Path, chosen: &[usize]) -> Result<()> {
    Ok(fs::write(folder.join("choices.json"), serde_json::to_string(chosen)?)?)
}

/// Writes `folds.json` for a peer that cannot make scikit-learn's five by five folds from a seed.
pub(crate) fn write_folds(folder: &Path, data: &Dataset, plan: &Plan) -> Result<()> {
    let inner = |rows: Rows| match rows.labels() {
        Some(_) => StratifiedKFold::new(5).seed(1).split(&rows),
        None => KFold::new(5).seed(1).split(&rows),
    };
    let both = |outer: &Split| {
        Ok(json!({"outer": outer, "inner": inner(data.rows().subset(&outer.train))?}))
    };
    let folds = plan.splits().iter().map(both).collect::<Result<Vec<_>>>()?;
    Ok(fs::write(folder.join("folds.json"), serde_json::to_string(&folds)?)?)
}

/// Writes `table.csv` for the command line.
pub(crate) fn write_table(folder: &Path, data: &Dataset) -> Result<()> {
    let (columns, groups) = (data.features().columns(), data.rows().groups());
    let mut table = csv::Writer::from_path(folder.join("table.csv"))?;
    let names = columns.iter().map(|column| column.name.as_str());
    let events = data.target().follow_up().map(|(_, events)| events);
    table.write_record(
        names.chain(events.map(|_| "event")).chain(["y"]).chain(groups.map(|_| "group")),
    )?;
    for (row, y) in target_numbers(data.target()).into_iter().enumerate() {
        for (cell, column) in data.x().row(row).iter().zip(columns.iter()) {
            let level = column.levels.as_ref().map(|levels| levels[*cell as usize].clone());
            table.write_field(level.unwrap_or_else(|| cell.to_string()))?;
        }
        if let Some(events) = events {
            table.write_field(if events[row] { "1" } else { "0" })?;
        }
        table.write_record(
            [y.to_string()].into_iter().chain(groups.map(|of| of[row].to_string())),
        )?;
    }
    Ok(table.flush()?)
}

//! Holds the crates to the table in `docs/architecture.md`, and to what a registry asks of them.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

pub(crate) fn check(sh: &Shell) -> Result<()> {
    let metadata = cmd!(sh, "cargo metadata --format-version 1 --no-deps").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let page = sh.read_file("docs/architecture.md")?;
    let short = |name: &Value| name.as_str().unwrap_or_default().replace("nestcv-", "");
    for package in items(&metadata["packages"]) {
        let name = short(&package["name"]);
        if !sh.path_exists(format!("crates/{name}")) {
            continue;
        }
        let row = page.lines().find(|line| line.starts_with(&format!("| `{name}` |")));
        let allowed = row.and_then(|row| row.split('|').nth(3));
        let allowed = allowed.with_context(|| format!("the architecture page lacks {name}"))?;
        let allowed: BTreeSet<_> =
            allowed.split('`').skip(1).step_by(2).map(String::from).collect();
        let ours = items(&package["dependencies"])
            .filter(|d| d["path"].is_string() && d["kind"].is_null());
        let used: BTreeSet<_> = ours.map(|dependency| short(&dependency["name"])).collect();
        ensure!(used == allowed, "{name} depends on {used:?}, but the page says {allowed:?}");
        for field in ["description", "readme", "license", "rust_version"] {
            ensure!(package[field].is_string(), "{name} has no {field}");
        }
    }
    let light = cmd!(sh, "cargo tree -p nestcv-folds -p nestcv-metrics --edges normal").read()?;
    for heavy in ["faer", "pulp", "libc"] {
        ensure!(!light.contains(heavy), "folds or metrics pulls in {heavy}");
    }
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

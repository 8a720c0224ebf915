"""Measures what `pls` and `lda` add to the other default families, on tables of many columns.

    families.py PROGRAM FOLDER

Each outer fold takes the family with the best inner score, so runs on the same folds can be put
together as if they had been one. The spectra of R's `pls` package need `Rscript`.
"""

import json
import subprocess
import sys
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from defaults import Table, load

TABLES = [
    Table("pls/gasoline", "octane"),
    Table("pls/yarn", "density"),
    Table("modeldata/meats", "fat", ("water", "protein")),
    Table("modeldata/chem_proc_yield", "yield"),
    Table("modeldata/permeability_qsar", "permeability"),
    Table("pls/mayonnaise", "oil.type"),
    Table("dslabs/brca", "y"),
    Table("dslabs/tissue_gene_expression", "y"),
    Table("modeldata/ad_data", "Class"),
    Table("modeldata/hepatic_injury_qsar", "class"),
    Table("modeldata/ischemic_stroke", "stroke"),
    Table("modeldata/pd_speech", "class"),
]


class Family(NamedTuple):
    """For each outer fold, the inner loss of its best candidate, and that one's outer score."""

    losses: list[float]
    scores: list[float]


def spectra(table: Table) -> Any:
    name = table.name.removeprefix("pls/")
    code = f"data({name}, package = 'pls'); write.csv({name}, row.names = FALSE)"
    printed = subprocess.run(["Rscript", "-e", code], capture_output=True, check=True, text=True)
    frame = pd.read_csv(StringIO(printed.stdout))
    if name == "mayonnaise":
        # Each sample was measured three times in a row, and the oils are numbered.
        frame = frame[::3].assign(**{table.target: lambda it: "oil" + it[table.target].map(str)})
    return frame.filter(like="NIR").join(frame[table.target])


def run(program: str, path: Path, target: str, *options: str) -> Any:
    command = [program, "run", str(path), "--target", target, "--json", *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def families(result: Any) -> dict[str, Family]:
    assert result["design"].get("tuned", result["estimate"])["direction"] == "minimize"
    names = [candidate["model"] for candidate in result["candidates"]]
    scores = {family["model"]: family["scores"] for family in result["families"]}

    def least_loss(name: str, fold: Any) -> float:
        own = (trial for model, trial in zip(names, fold["trials"], strict=True) if model == name)
        return min(float(np.mean(trial["scores"])) for trial in own if trial.get("scores"))

    return {
        name: Family([least_loss(name, fold) for fold in result["folds"]], of_family)
        for name, of_family in (scores or {names[0]: result["estimate"]["scores"]}).items()
    }


def together(competing: list[Family]) -> tuple[float, int]:
    """The mean score, and the number of folds that the last family wins."""
    winners = np.argmin([family.losses for family in competing], axis=0)
    scores = [competing[winner].scores[fold] for fold, winner in enumerate(winners)]
    return float(np.mean(scores)), int(np.sum(winners == len(competing) - 1))


def main(program: str, folder: str) -> None:
    print("| Table | Rows by columns | Metric | Others | With `pls` | With `lda` |")
    print("|---|--:|---|--:|--:|--:|")
    for table in TABLES:
        frame = spectra(table) if table.name.startswith("pls/") else load(table)
        path = Path(folder) / f"{table.name.replace('/', '-')}.csv"
        frame.to_csv(path, index=False)
        default = run(program, path, table.target)
        metric = default["estimate"]["metric"]
        others = [it for name, it in families(default).items() if name not in ("pls", "lda")]
        cells = {"others": f"{together(others)[0]:#.3g}", "pls": "", "lda": ""}
        for name in ["pls"] if metric == "rmse" else ["pls", "lda"]:
            alone = run(program, path, table.target, "--model", name)
            assert [it["test"] for it in alone["folds"]] == [it["test"] for it in default["folds"]]
            score, wins = together([*others, families(alone)[name]])
            cells[name] = f"{score:#.3g} ({wins})"
        shape = f"{len(frame)} by {frame.shape[1] - 1:,}"
        print(f"| {table.name} | {shape} | {metric} | {' | '.join(cells.values())} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

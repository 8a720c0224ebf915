"""From the arguments of `nested_cv` to all that Rust makes a plan from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit
from sklearn.utils import _safe_indexing, indexable

from . import _native
from ._arguments import Arguments, Options
from ._candidates import candidates_of, sampled
from ._covariates import after_removal, check_keeps
from ._data import (
    Table,
    Target,
    check_indexes,
    column_names,
    count_rows,
    group_ranks,
    ranks,
    refusal,
    time_ranks,
)
from ._engine import Engine
from ._families import FamilyEngine, names_families
from ._follow_up import FollowUp, outcome_arguments
from ._provenance import Provenance
from ._samples import Samples
from ._scorers import Scoring
from ._scoring import Metric
from ._splitting import Loop, check_predefined, loop
from ._stages import learner_of
from ._subgroups import Subgroups, subgroup_columns, subgroups_of
from ._survival import check_needs_no_events, check_takes_censoring, wrappers_scorer

#: As in scikit-learn's `RandomizedSearchCV`.
_DEFAULT_DRAWS = 10
#: The arguments that take a value for each row, or the name of a column of `X`.
_PER_ROW = ("y", "event", "groups", "time", "folds")


class GivenFolds(NamedTuple):
    """The outer fold of each row, from 0, and the name of the column that gave them."""

    fold_of_row: list[int]
    name: str | None


@dataclass(frozen=True)
class Run:
    """All that Rust makes a plan from. On a cluster, each worker gets one copy."""

    table: Table | _native.ReadFrame
    candidates: Any
    objects: Any
    #: Whether Python drew the candidates at random.
    is_drawn: bool
    positive: str | None
    outer: Loop | GivenFolds
    inner: Loop
    metrics: list[Metric]
    tuned: Metric | None
    notes: list[str]
    #: The samples that were left out because the joined table lacks them.
    unmatched: int
    keep: list[str]
    subgroups: list[Subgroups]
    options: Options


@dataclass(frozen=True)
class Prepared:
    """A run, and what is needed to start it and to give its result in the user's terms."""

    #: With the columns that they name in the place of the names, for scikit-learn's estimators.
    given: Arguments
    run: Run
    engine: Engine | FamilyEngine
    scoring: Scoring
    #: The settings of each candidate. Those of nestcv's own families come from Rust.
    grid: list[dict[str, Any]] | None
    #: How the columns were read, as far as nestcv read them.
    reading: str | None
    samples: Samples


def prepare(given: Arguments) -> Prepared:
    """Reads and checks the data and the settings. Nothing is fitted."""
    if given.y is None:
        raise refusal("invalid-data", "y is None", "give a class or a number for each row")
    if given.folds is not None and (given.outer is not None or given.options.split == "loo"):
        other = 'split="loo"' if given.outer is None else "outer="
        problem = f"folds= and {other} both give the outer folds"
        raise refusal("invalid-setting", problem, "leave one of them out")
    if given.force and given.out is None:
        raise refusal("invalid-setting", "force is for a folder", "give one as out=")
    samples = Samples.of(
        given.X, transpose=given.transpose, join=given.join, on=given.on, groups=given.groups
    )
    given = replace(given, X=samples.X)
    given = replace(given, **outcome_arguments(given.y, given.event, given.positive))
    per_row = {name: getattr(given, name) for name in ("X", *_PER_ROW)}
    check_indexes(**(given.params or {}) | per_row)
    samples.refuse_joined_columns(**{name: per_row[name] for name in _PER_ROW}, by=given.by)
    for _, values in subgroup_columns(given.by, given.X):
        check_indexes(X=given.X, by=values)
    if given.time is None and _goes_forward(given.outer, given.inner):
        given = replace(given, time=np.arange(count_rows(given.X)))
    of_kind = _of_families if names_families(given.estimator) else _of_estimators
    return of_kind(given, samples)


def _of_families(given: Arguments, samples: Samples) -> Prepared:
    engine = FamilyEngine(given, samples.joined)
    scoring = Scoring.of(
        given.scoring, given.tune, given.positive, engine.target, for_families=True
    )
    for metric in scoring.all:
        if metric.reads_estimator:
            problem = f"the scorer {metric.label} needs a fitted scikit-learn estimator"
            raise refusal("invalid-setting", problem, "make it with make_scorer, or give a name")

    # A splitter sees only the rows that have a target.
    rows, count = engine.table.rows, count_rows(given.X)
    X = given.X if len(rows) == count else _safe_indexing(indexable(given.X)[0], rows)
    groups = given.X[engine.roles.group] if isinstance(given.groups, str) else given.groups
    groups = None if groups is None else np.asarray(groups)[rows]
    outer, inner = (_for_rows(cv, rows, count) for cv in (given.outer, given.inner))
    folds = engine.table.folds
    run = _run(
        replace(given, X=X, groups=groups, outer=outer, inner=inner),
        engine,
        scoring,
        samples,
        table=engine.table,
        folds=None if folds is None else GivenFolds(folds, None),
    )
    return Prepared(
        given, run, engine, scoring, None, samples.reading(engine.table.account), samples
    )


def _for_rows(cv: Any, rows: Any, count: int) -> Any:
    """Folds that were given for all the rows of `X`, for those of them that are used."""
    if len(rows) == count or cv is None or isinstance(cv, Integral):
        return cv
    if isinstance(cv, PredefinedSplit):
        check_predefined(cv, count)
        return PredefinedSplit(cv.test_fold[rows])
    if not hasattr(cv, "split"):
        problem = "the splits are given as positions, but some rows have no target"
        raise refusal("invalid-data", problem, "leave those rows out first")
    return cv


def _of_estimators(given: Arguments, samples: Samples) -> Prepared:
    if unused := given.only_for_families():
        problem = f"{unused[0]}= is for nestcv's own families, and the estimator is scikit-learn's"
        raise refusal("invalid-setting", problem, "do that in X or in a step of the pipeline")
    whole, given = given.X, _with_named_columns(given, samples.joined)
    grid, is_drawn = _grid(given)
    learners = [learner_of(given.estimator, params) for params in grid]
    follow_up = None
    if given.event is None:
        check_needs_no_events(learners[0])
        target = Target.read(given.y, as_classes=is_classifier(learners[0]))
    else:
        follow_up = _follow_up(given, learners)
        target = follow_up.target
        if given.scoring is None:
            given = replace(given, scoring=wrappers_scorer(learners[0]))
    scoring = Scoring.of(given.scoring, given.tune, given.positive, target, for_families=False)
    given = replace(given, X=indexable(given.X)[0])
    groups, times = group_ranks(given.groups), time_ranks(given.time)
    engine = _engine(given, grid, scoring)
    for metric in scoring.all:
        if metric.reads_estimator and given.options.threshold is not None:
            problem = f"the scorer {metric.label} calls the estimator, which ignores the threshold"
            raise refusal("invalid-setting", problem, "make it with make_scorer, or give a name")
    provenance = Provenance.of(given.y, given.groups, given.time, times)
    if follow_up is not None:
        provenance = replace(provenance, event=follow_up.column)
    table = replace(engine.table, groups=groups, times=times, provenance=provenance)
    folds = None if given.folds is None else _given_folds(given.folds, len(target.answers))
    run = _run(given, engine, scoring, samples, table=table, folds=folds)
    subgroups = subgroups_of(given.by, whole, len(target.answers))
    run = replace(run, is_drawn=is_drawn, subgroups=subgroups)
    reading = None
    if follow_up is not None:
        run, reading = replace(run, notes=run.notes + follow_up.notes), follow_up.account
    return Prepared(given, run, engine, scoring, grid, samples.reading(reading), samples)


def _engine(given: Arguments, grid: list[dict[str, Any]], scoring: Scoring) -> Engine:
    """Rust sees to `always` and `confounds` in a native run. In any other, Python must."""
    make = partial(
        Engine,
        X=given.X,
        target=scoring.target,
        metrics=scoring.reported,
        tuned=scoring.tuned,
        n_jobs=given.n_jobs,
        native=given.native,
        needs_simplicity=given.options.select == "one-se",
    )
    engine = make(given.estimator, grid, params=given.params)
    if engine.objects is not None and given.always:
        check_keeps(given.estimator, grid, given.always, engine.why_not_native)
    if engine.objects is not None and given.confounds:
        pipeline, grid, params = after_removal(given.estimator, grid, given.params, given.confounds)
        engine = make(pipeline, grid, params=params)
    engine.table = replace(engine.table, always=given.always, confounds=given.confounds)
    return engine


def _follow_up(given: Arguments, learners: list[Any]) -> FollowUp:
    for learner in {id(learner): learner for learner in learners}.values():
        check_takes_censoring(learner)
    follow_up = FollowUp.read(given.y, given.event, given.positive)
    if len(missing := np.setdiff1d(np.arange(len(given.y)), follow_up.rows)):
        problem = f"the time or the event of row {missing[0]} is missing"
        raise refusal("invalid-data", problem, "leave that row out")
    return follow_up


def _run(
    given: Arguments,
    engine: Engine | FamilyEngine,
    scoring: Scoring,
    samples: Samples,
    *,
    table: Table | _native.ReadFrame,
    folds: GivenFolds | None,
) -> Run:
    notes = []
    if given.groups is not None or given.time is not None:
        notes = engine.notes("times" if given.groups is None else "groups")
    return Run(
        table=table,
        candidates=engine.candidates,
        objects=engine.objects,
        is_drawn=False,
        positive=_positive_name(scoring.target, table),
        outer=folds or loop("outer", given.outer, given.X, scoring.target, given.groups),
        inner=loop("inner", given.inner, given.X, scoring.target, given.groups),
        metrics=scoring.reported,
        tuned=scoring.tuned,
        notes=notes + samples.notes,
        unmatched=samples.unmatched,
        keep=given.keep,
        subgroups=[],
        options=given.options,
    )


def _positive_name(target: Target, table: Table | _native.ReadFrame) -> str | None:
    """The reader has its own names for classes, such as 1 for the number 1.0."""
    if target.positive is None or isinstance(table, Table) or table.class_names is None:
        return target.positive
    return table.class_names[target.names.index(target.positive)]


def _with_named_columns(given: Arguments, joined: list[str]) -> Arguments:
    """Takes out of `X` the columns that `y` and its like name, and unnamed `joined` ones."""
    named = {role: name for role in _PER_ROW if isinstance(name := getattr(given, role), str)}
    if not named and not joined:
        return given
    names = column_names(given.X) or []
    for role, name in named.items():
        if name not in names:
            problem = f"{role} is {name!r}, but X has no such column"
            raise refusal("invalid-setting", problem, "name a column, or give the values")
        if name in given.always + given.confounds:
            other = "always" if name in given.always else "confounds"
            problem = f"column {name!r} is named as {role}= and in {other}="
            raise refusal("invalid-setting", problem, "give it one role")
    columns: dict[str, Any] = {role: given.X[name] for role, name in named.items()}
    left_out = {*named.values(), *given.unnamed_among(joined)}
    features = [position for position, name in enumerate(names) if name not in left_out]
    return replace(given, X=_safe_indexing(given.X, features, axis=1), **columns)


def _given_folds(folds: Any, count: int) -> GivenFolds:
    ranked = np.asarray(ranks(folds, "fold"))
    if len(ranked) != count or np.isnan(ranked).any():
        problem = f"folds has {np.isfinite(ranked).sum()} values for {count} rows"
        raise refusal("invalid-data", problem, "give one fold for each row")
    name = getattr(folds, "name", None)
    return GivenFolds(ranked.astype(int).tolist(), name if isinstance(name, str) else None)


def _grid(given: Arguments) -> tuple[list[dict[str, Any]], bool]:
    """The settings of each candidate, and whether they were drawn at random."""
    param_grid = {} if given.param_grid is None else given.param_grid
    grids = [param_grid] if isinstance(param_grid, Mapping) else param_grid
    has_distributions = isinstance(grids, list | tuple) and any(
        hasattr(values, "rvs")
        for grid in grids
        if isinstance(grid, Mapping)
        for values in grid.values()
    )
    if given.n_iter is None and not has_distributions:
        return candidates_of(param_grid), False
    return sampled(param_grid, given.n_iter or _DEFAULT_DRAWS, given.options.seed), True


def _goes_forward(outer: Any, inner: Any) -> bool:
    """Whether the splitters say that the rows are in order of time."""
    follows = inner is None or isinstance(inner, Integral | TimeSeriesSplit)
    return isinstance(outer, TimeSeriesSplit) and follows

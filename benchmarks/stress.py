"""Score the detectors on leakers planted in the multi-table tasks of a labelled corpus.

    python benchmarks/stress.py CORPUS [TASK...]

Each task starts without the leaks that its expected.toml lists. Detection is blind unless a row
says otherwise.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from corpus import Labelled, labelled_tasks
from timing import timed_schemalint

from schemalint import api
from schemalint.graph import Reach
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.model.study import (
    DEFAULT_CONDITIONS,
    EACH,
    FULL,
    MATCHED_HOPS,
    NOTHING,
    OURS,
    SEES_QUERY,
    ConditionResult,
    TaskStudy,
)
from schemalint.model.task import TaskType
from schemalint.probes.cells import fetch_cells
from schemalint.probes.labels import build_labels
from schemalint.probes.model.bench import Bench
from schemalint.probes.model.head import RidgeHead
from schemalint.probes.model.threads import threads
from schemalint.probes.sampling import sample_neighbourhoods
from schemalint.project import load_project

FOUR = (*MATCHED_HOPS, FULL)
# Each detector's ranking and cut.
DETECTORS = {
    "Ours": (OURS, OURS),
    "Ridge-IG and q90": ("ridge-ig", "q90"),
    "Random and q90": ("random", "random-q90"),
}


class Trial(NamedTuple):
    task: Labelled
    study: TaskStudy
    condition: str
    result: ConditionResult

    @property
    def has_noisy_0_hop(self) -> bool:
        active = [one for one in self.study.leakers if one.column in self.result.leakers]
        return any(one.hops == 0 and one.fidelity == "noisy" for one in active)


Figure = Callable[[ConditionResult, str, str], float]


def row(title: str, runs: int, cells: Iterable[str]) -> None:
    if runs:
        print(f"| {title} | {runs} | {' | '.join(cells)} |")


def mean_row(title: str, trials: Sequence[Trial], form: str, figure: Figure) -> None:
    means = (mean(figure(t.result, *names) for t in trials) for names in DETECTORS.values())
    row(title, len(trials), (format(value, form) for value in means))


def gap_row(title: str, trials: Iterable[Trial], ours: str = OURS) -> None:
    recoveries = [trial.result.baseline.recovery for trial in trials]
    clear = [recovery for recovery in recoveries if recovery[ours].closed is not None]
    cuts = [ours if cut == OURS else cut for _, cut in DETECTORS.values()]
    medians = (median(recovery[cut].closed or 0 for recovery in clear) for cut in cuts)
    row(f"median gap closed, {title}", len(clear), (f"{share:.0%}" for share in medians))


def print_detection(trials: Sequence[Trial]) -> None:
    def of(*conditions: str) -> list[Trial]:
        return [trial for trial in trials if trial.condition in conditions]

    print(f"| | Runs | {' | '.join(DETECTORS)} |\n|---|---|---|---|---|")
    for name in ("0-hop", FULL):
        title = f"a leaker in the top five, {name}"
        mean_row(title, of(name), ".0%", lambda r, ranking, _: r.quality[ranking].hit[5])
    for name in MATCHED_HOPS:
        title = f"leakers in the top five, {name}"
        mean_row(title, of(name), ".0%", lambda r, ranking, _: r.quality[ranking].recall[5])
    for title, chosen in (("four conditions", of(*FOUR)), ("nothing planted", of(NOTHING))):
        title = f"unplanted columns removed in a run, {title}"
        mean_row(title, chosen, ".2f", lambda r, _, cut: r.removals[cut].false)
        safe = (
            mean(len(t.task.safe & set(map(str, t.result.screenings[0].cuts[cut]))) for t in chosen)
            for _, cut in DETECTORS.values()
        )
        row("of which labelled safe", len(chosen), (f"{count:.2f}" for count in safe))
    planted = [trial for trial in trials if trial.result.leakers]
    noisy = [trial for trial in planted if trial.has_noisy_0_hop]
    gap_row("exact and higher-hop leakers", (t for t in planted if not t.has_noisy_0_hop))
    gap_row("with a noisy 0-hop leaker", noisy)
    gap_row("with a noisy 0-hop leaker, ours seeing the query", noisy, SEES_QUERY)
    for name in FOUR:
        gap_row(name, of(name))


def print_effects(trials: Sequence[Trial]) -> None:
    print("\n| Condition | Tasks | Median change | Median absolute change | AUPRC: ", end="")
    methods = (OURS, "ridge-ig", "mi", "loco", "random")
    print(f"{' | '.join(methods)} |\n{'|---' * (4 + len(methods))}|")
    for name in FOUR:
        if results := [trial.result for trial in trials if trial.condition == name]:
            changes = [result.baseline.effect.production.value for result in results]
            cells = [f"{median(changes):+.3f}", f"{median(map(abs, changes)):.3f}"]
            cells += [f"{mean(r.quality[m].auprc for r in results):.2f}" for m in methods]
            row(name, len(results), cells)


def print_details(trial: Trial) -> None:
    result, screening = trial.result, trial.result.screenings[0]
    flagged, closed = screening.cuts[OURS], result.baseline.recovery[OURS].closed
    places = [at for at, c in enumerate(screening.rankings[OURS], 1) if c in result.leakers]
    print(
        f"  {trial.condition}: places {places}",
        f"missed {[c.column for c in result.leakers if c not in flagged]}",
        f"false {[str(c) for c in flagged if c not in result.leakers]}",
        f"change {result.baseline.effect.production.value:+.3f}",
        f"closed {'-' if closed is None else f'{closed:.0%}'}",
        sep="; ",
    )


def command_seconds(task: Labelled) -> float:
    """The whole command as a user runs it: imports, the audit for known leaks, and the report."""
    options = ["--isolated", "--no-resume", *(f"--condition={name}" for name in FOUR)]
    return timed_schemalint("stress", task.source, "--task", task.name, *options).cpu


@threads(1)
def print_leave_one_out(columns: int = 100, rows: int = 5000) -> None:
    """On a seeded table, against embedding and fitting anew without each column."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, columns))
    label = values[:, :5].sum(1) + random.normal(size=rows) > 0
    with TemporaryDirectory() as folder:
        path, header = Path(folder, "wide.csv"), ",".join(f"c{i}" for i in range(columns)) + ",y"
        np.savetxt(path, np.c_[values, label], "%g", ",", header=header, comments="")
        project = load_project([str(path)], {"isolated": True, "target": "wide.y"})
        reach = Reach(project.source.schema, project.tasks[0])
        assert project.source.connect
        with closing(project.source.connect()) as engine:
            labels = build_labels(engine, reach, 0)
            sample = sample_neighbourhoods(engine, reach, labels.sample(engine, 0), 0)
            table = fetch_cells(engine, reach, sample)["wide"]

    def bench_without(column: ColumnRef | None) -> Bench:
        kept = replace(table, columns={r: c for r, c in table.columns.items() if r != column})
        return Bench(ModelSpec(), reach, sample, {"wide": kept}, labels.classes, 0)

    def error_without(column: ColumnRef | None) -> float:
        bench, seeds = bench_without(column), sample.seeds
        validation, targets = slice(seeds.train, seeds.support), bench.scorer.targets
        head = RidgeHead(bench.embedding, targets, seeds.train, validation)
        outputs = head.fit(bench.embedding.dimensions(()))(None)
        return float((outputs - targets[validation]).square().mean())

    full, start = error_without(None), time.process_time()
    ours = bench_without(None).leave_one_out()
    middle = time.process_time()
    anew = {column: error_without(column) - full for column in ours}
    fast, slow = middle - start, time.process_time() - middle
    print(
        f"\nLeave-one-column-out over {len(ours)} columns: {fast:.2f} CPU s, against {slow:.1f} "
        f"anew ({slow / fast:.0f}x); the rises in error, up to {max(anew.values()):.1e}, differ by "
        f"at most {max(abs(ours[column] - anew[column]) for column in ours):.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tasks", nargs="*", help="names of tasks or of cases; default: all")
    parser.add_argument("--condition", action="append", help="default: all, with each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="show each miss and false removal")
    parser.add_argument("--no-timing", action="store_true")
    options = parser.parse_intermixed_args()
    tasks = [
        task
        for manifest in sorted(options.corpus.glob("*/manifest.yaml"))
        for task in labelled_tasks(manifest.parent)
        if not options.tasks or {task.name, task.case} & {*options.tasks}
    ]
    if unknown := {*options.tasks} - {name for t in tasks for name in (t.name, t.case)}:
        parser.error(f"no multi-table task or case is named {', '.join(sorted(unknown))}")
    if not tasks:
        parser.error(f"{options.corpus} holds no multi-table task")

    trials = []
    for task in tasks:
        start = time.process_time()
        [study] = api.stress(
            task.source,
            conditions=options.condition or (*DEFAULT_CONDITIONS, EACH),
            known_leaks=sorted(task.leaks),
            seed=options.seed,
            resume=False,
            isolated=True,
            **task.options,
        ).tasks
        seconds = time.process_time() - start
        print(f"{task.case}/{task.name}: {study.type}, {seconds:.0f} CPU s", flush=True)
        for condition, result in study.conditions.items():
            trials.append(Trial(task, study, condition, result))
            if options.verbose:
                print_details(trials[-1])
    for title, is_regression in (("Classification", False), ("Regression", True)):
        if group := [t for t in trials if (t.study.type == TaskType.REGRESSION) == is_regression]:
            print(f"\n{title}, tasks: {len({(t.task.case, t.task.name) for t in group})}\n")
            print_detection(group)
            print_effects(group)
    if not options.no_timing:
        print_leave_one_out()
        print("\nCPU seconds of the command with the four conditions:")
        for task in tasks:
            print(f"  {task.case}/{task.name}: {command_seconds(task):.1f}", flush=True)


if __name__ == "__main__":
    main()

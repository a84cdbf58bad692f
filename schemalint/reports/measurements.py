"""The labels and the model's scores, in words and tables."""

from schemalint.model.measurement import Change, Effect, LabelCounts, ModelResult
from schemalint.reports.page import INDENT, Page, Span
from schemalint.reports.text import counted, listed

TOP_RANKED = 5

METRICS = {"macro_f1": "macro-F1", "mae_skill": "MAE skill"}
ARMS = {
    "matched": ("matched", "leaks left in: what a benchmark reports"),
    "clean": ("clean", "every flagged column absent"),
    "support_only": ("support-only", "learnt with the leaks, predicting without them"),
    "after_removal": ("after removal", "without the columns removed below"),
}
RANKINGS = {"ridge-ig": "Ridge-IG", "mi": "MI", "loco": "LOCO"}


def metric_name(model: ModelResult) -> str:
    return METRICS.get(model.metric, model.metric)


def signed(value: float) -> str:
    return f"{value:+z.3f}"


def interval(change: Change) -> str:
    return f"{signed(change.value)} [{signed(change.low)}, {signed(change.high)}]"


def change_span(change: Change | None) -> Span:
    """For a table's cell; ~ marks a change within sampling noise."""
    if change is None:
        return ""
    value = signed(change.value)
    return (value, "bold") if change.is_clear else (f"~{value}", "dim")


def write_effect(page: Page, label: str, effect: Effect) -> None:
    changed = f"{effect.predictions_changed:.0%} of predictions change"
    page.field(label, f"{interval(effect.inflation)} on a benchmark")
    page.field("", f"{interval(effect.production)} in production, where {changed}")


def impact_text(model: ModelResult) -> str:
    """One sentence on what the leaks together do to the score."""
    metric, scores = metric_name(model), model.scores
    if model.effect is None:
        return f"{metric} is {scores['clean']:z.3f}"
    text = (
        f"{metric} is {scores['matched']:z.3f} with the leaks and {scores['clean']:z.3f} without; "
        f"a model that learnt from them gets {scores['support_only']:z.3f} in production."
    )
    if not model.effect.inflation.is_clear:
        text += " The first two differ by no more than sampling noise."
    return text


def write_labels(page: Page, labels: LabelCounts) -> None:
    sizes = listed(f"{count:,} {split}" for split, count in labels.labelled.items())
    page.field("Split", f"{labels.split_method}: {sizes}")
    page.field("Left out", left_out(labels))


def left_out(labels: LabelCounts) -> str:
    counts = {
        "with no label": labels.null,
        "whose label is not yet known": labels.immature,
        "with no prediction time": labels.undated,
        "whose entity does not exist": labels.unmatched,
    }
    reasons = [f"{counted(count, 'row')} {why}" for why, count in counts.items() if count]
    return listed(reasons) or "no rows"


def write_model(page: Page, model: ModelResult) -> None:
    page.field(
        "Model",
        f"{model.encoder} encoder and {model.head} head, on {model.support_rows:,} support and "
        f"{model.query_rows:,} query rows",
    )
    if model.metric == "mae_skill":
        page.field("Metric", "MAE skill: 1 is perfect, 0 is no better than predicting the median")
    if model.effect:
        write_effect(page, "All leaks", model.effect)
    _write_arms(page, model)
    _write_removal(page, model)
    page.line()
    page.line("What the model leans on most (a strong column need not leak):", indent=INDENT)
    for name, ranking in model.rankings.items():
        page.field(RANKINGS.get(name, name), listed(ranking[:TOP_RANKED]))
    if model.removal:
        top = listed(model.ranking_after_removal[:TOP_RANKED])
        page.field("Afterwards", f"{top or 'nothing is left'} (Ridge-IG after the removal)")


def measured_arms(model: ModelResult) -> list[str]:
    arms = ["clean"] if model.effect is None else list(ARMS)
    return [arm for arm in arms if model.removal or arm != "after_removal"]


def _write_arms(page: Page, model: ModelResult) -> None:
    metrics = {metric_name(model): model.scores} | ({"AUROC": model.auroc} if model.auroc else {})
    rows = [
        [
            ARMS[arm][0],
            *(f"{scores[arm]:z.3f}" if arm in scores else "" for scores in metrics.values()),
            ARMS[arm][1] if model.effect else "no column is flagged",
        ]
        for arm in measured_arms(model)
    ]
    page.line()
    page.table(["Arm", *(f">{name}" for name in metrics), ""], rows)


def _write_removal(page: Page, model: ModelResult) -> None:
    if not model.removal:
        return
    page.line()
    page.line("The fewest removals found that bring the score back to clean:", indent=INDENT)
    rows = [
        (listed(step.columns), f"{step.score:z.3f}", signed(-step.cost), signed(step.recovery))
        for step in model.removal
    ]
    page.table(["Remove, in turn", ">Score", ">Change", ">Recovered"], rows)

"""The charts of an audit's model stage: the three arms, and the recovery curve."""

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from schemalint.model.measurement import Change, Effect, ModelResult
from schemalint.model.predictor import RIDGE
from schemalint.reports.html.canvas import BLUE, INK, MUTED, RED, Canvas
from schemalint.reports.html.templating import score
from schemalint.reports.measurements import metric_name

_WIDTH, _HEIGHT = 440, 210
_MOST_LABELS = 6  # on the points of a curve


def arms_chart(name: str, model: ModelResult, effect: Effect) -> Markup:
    """An arm's interval is that of its difference from clean, on the same rows."""
    clean = model.scores["clean"]
    arms: list[tuple[str, Change | None, str, str]] = [
        ("matched", effect.inflation, RED, "^"),
        ("clean", None, INK, "o"),
        ("support_only", effect.production, BLUE, "s"),
    ]
    canvas = Canvas(name, f"{metric_name(model)} in the three arms, as in the table below")
    with canvas.draw(_WIDTH, _HEIGHT) as axes:
        axes.axvline(clean, color=MUTED, linestyle=(0, (4, 3)), linewidth=1)
        for row, (arm, change, color, marker) in enumerate(arms):
            value = model.scores[arm]
            if change:
                ends = [clean + change.low, clean + change.high]
                axes.plot(ends, [row, row], color=color, linewidth=2, marker="|", markersize=9)
            axes.plot(value, row, marker, color=color, markersize=8)
            axes.annotate(
                score(value),
                (value, row),
                (0, 10),
                textcoords="offset points",
                ha="center",
                bbox={"facecolor": "white", "linewidth": 0, "pad": 1},
            )
        axes.set_yticks(range(len(arms)), [arm.replace("_", "-") for arm, *_ in arms], color=INK)
        axes.set(ylim=(len(arms) - 0.5, -0.7), xlabel=metric_name(model))
        axes.margins(x=0.12)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="x")
    return canvas.svg


def recovery_chart(name: str, model: ModelResult) -> Markup:
    first = model.removal[0]
    scores = [first.score + first.cost, *(step.score for step in model.removal)]
    canvas = Canvas(name, f"{metric_name(model)} after each removal, as in the table below")
    with canvas.draw(_WIDTH, _HEIGHT) as axes:
        axes.plot(scores, color=RED, linewidth=2, marker="o", markersize=6)
        if model.head == RIDGE.name:  # the steps are the ridge head's, whichever scored the arms
            clean = model.scores["clean"]
            axes.axhline(clean, color=MUTED, linestyle=(0, (4, 3)), linewidth=1)
            axes.annotate(
                f"clean {score(clean)}",
                (0, clean),
                (2, 4),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                color=MUTED,
            )
        for step, value in enumerate(scores):
            if len(scores) <= _MOST_LABELS or step in (0, len(scores) - 1):
                axes.annotate(score(value), (step, value), (4, 7), textcoords="offset points")
        axes.set(xlabel="findings removed", ylabel=metric_name(model))
        axes.margins(x=0.14, y=0.2)
        ticks = MaxNLocator(8, integer=True).tick_values(0, len(model.removal))
        axes.set_xticks([tick for tick in ticks if 0 <= tick <= len(model.removal)])
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    return canvas.svg

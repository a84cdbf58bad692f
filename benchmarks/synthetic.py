"""Seeded databases with neutral names: leak-free ones, and families with planted figures."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from schemalint.model.finding import Finding
from tests.databases import Database, day

DAYS = 720


@dataclass
class Synthetic:
    tables: dict[str, dict[str, object]]  # columns as arrays or lists; NaN is null
    config: str

    def audit(self, engine: str = "duckdb", **options: object) -> list[Finding]:
        tables = {name: _rows(columns) for name, columns in self.tables.items()}
        with tempfile.TemporaryDirectory() as folder:
            database = Database.write(Path(folder), tables, self.config, engine)
            return list(database.audit(model=False, **options).findings)


def _rows(columns):
    lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
    return [
        {name: cell if cell == cell else None for name, cell in zip(columns, row, strict=True)}
        for row in zip(*lists, strict=True)
    ]


def times(days, date_only=False):
    moments = [None if d != d else day(round(d * 86400) / 86400) for d in days.tolist()]
    return [m and m.date() for m in moments] if date_only else moments


def table(name, time, **keys):
    links = ", ".join(f'{column} = "{parent}"' for column, parent in keys.items())
    clock = '"t"' if time else "false"
    return f'[tables.{name}]\nprimary_key = "id"\ntime = {clock}\nforeign_keys = {{ {links} }}\n'


def target(column, kind):
    return f'[tasks.task]\ntarget = "{column}"\ntype = "{kind}"\n'


def _pick(draw, parents, rows, skew):
    weights = draw.lognormal(0, skew, parents)
    return draw.choice(parents, rows, p=weights / weights.sum())


def _label(draw, signal, kind):
    """The signal explains up to 97% of the variance of the score behind the label."""
    score = signal / signal.std() + draw.normal(0, draw.choice([0.17, 0.3, 0.6, 1]), len(signal))
    if kind == "regression":
        return np.exp(score / 2) if draw.random() < 0.4 else score
    cuts = [draw.choice([0.5, 0.8, 0.95])] if kind == "binary" else [0.4, 0.7, 0.9]
    return np.searchsorted(np.quantile(score, cuts), score)


def _season(draw, when):
    weekly, yearly, drift = draw.choice([0, 0.5, 1.5], 3)
    return weekly * (when % 7 >= 5) + yearly * np.sin(when / 58.1) + 2 * drift * when / DAYS


def _earlier_counts(owner, when):
    order = np.argsort(owner, kind="stable")
    counts = np.empty(len(when), int)
    counts[order] = np.arange(len(when)) - np.searchsorted(owner[order], owner[order])
    return counts


def events(draw, kind):
    """Events `c` of parents `b` of grandparents `a`, with lines `d` and optional parents `e`."""
    rows, parents = int(draw.integers(500, 1500)), int(draw.choice([25, 60, 200]))
    when = np.sort(DAYS * draw.random(rows) ** draw.choice([1, 0.5]))
    date_only = draw.random() < 0.3
    when = np.floor(when) if date_only else when
    owner, group = _pick(draw, parents, rows, draw.choice([0.5, 1.5])), _pick(draw, 15, parents, 1)
    trait, wider, x = draw.normal(size=parents), draw.normal(size=15), draw.normal(size=rows)
    category = draw.choice(5, rows, p=[0.5, 0.3, 0.14, 0.04, 0.02])
    line_of = np.repeat(np.arange(rows), 1 + draw.poisson(1, rows))
    amounts = draw.lognormal(0, 0.5, len(line_of)).round(2)
    total, optional = np.bincount(line_of, amounts), draw.integers(12, size=rows)
    parts = [x, trait[owner], wider[group[owner]], np.array([0, 0.3, -1, 2, 3])[category], total]
    weights = draw.choice([0, 0.3, 1], len(parts))
    weights[draw.integers(len(parts))] = draw.choice([1, 5])
    y = _label(draw, weights @ np.array(parts) + _season(draw, when), kind)

    def only(kept, values):
        return [v if k else None for k, v in zip(kept, values.tolist(), strict=True)]

    def noise():
        return draw.normal(size=rows)

    extras = [
        {"x": x + 0.2 * noise(), "y": np.exp(x + 0.3 * noise())},  # a crowd
        {"x": times(when + 30, date_only)},  # a plan at a fixed lead
        {"x": times(np.floor(when) + draw.choice([7, 14, 30, 60], rows), True)},
        {"x": times(np.floor(when) + draw.integers(1, 45, rows), True)},
        {"x": _earlier_counts(owner, when)},  # frozen at insert
        {"x": total},  # of the lines saved with it
        {"x": only(category == 1, noise()), "y": only(category == 1, noise())},  # a subtype
        {"x": only(np.sin(when / 58.1 + draw.uniform(0, 6.3)) > 0, noise())},  # seasonal
        {"x": only(when > draw.uniform(100, 600), noise())},  # added later
        {"x": only(draw.random(rows) > 0.2 + 0.5 * when / DAYS, noise())},  # fading
        {"x": when / 100 + 0.1 * noise()},  # drifting
    ]
    chosen = [c for extra in extras if draw.random() < 0.5 for c in extra.values()]
    first = np.full(parents, float(DAYS))
    np.minimum.at(first, owner, when)
    tables = {
        "a": {"id": np.arange(15), "v1": wider, "v2": draw.choice(list("pqr"), 15)},
        "b": {
            "id": np.arange(parents),
            "t": times(first - draw.exponential(20, parents), date_only),
            "k1": group,
            "v1": trait,
            "v2": draw.lognormal(0, 2, parents),
            "v3": np.array(list("pqrs"))[np.searchsorted([-1, 0, 1], trait)],
        },
        "c": {
            "id": np.arange(rows),
            "t": times(when, date_only),
            "k1": owner,
            "k2": only(draw.random(rows) < 0.6, optional),
            "v1": x,
            "v2": np.array(list("pqrst"))[category],
            **{f"w{index}": column for index, column in enumerate(chosen)},
            "y": only(draw.random(rows) >= draw.choice([0, 0.2]), y),
        },
        "d": {"id": np.arange(len(line_of)), "k1": line_of, "v1": amounts},
        "e": {"id": np.arange(12), "v1": draw.normal(size=12)},
    }
    if dated_lines := draw.random() < 0.6:
        tables["d"]["t"] = times(when[line_of], date_only)
    config = table("a", False) + table("b", True, k1="a") + table("c", True, k1="b", k2="e")
    config += table("d", dated_lines, k1="c") + table("e", False)
    return Synthetic(tables, config + target("c.y", kind))


def panel(draw, kind):
    """Every unit `b` has a row `c` for every period and item `a`, so its mean has little luck."""
    units, items = int(draw.choice([15, 30, 60])), int(draw.choice([1, 4]))
    periods, step = 1500 // units // items, draw.choice([1, 7, 30])
    period, unit, item = np.indices((periods, units, items)).reshape(3, -1)
    trait, price, when = draw.normal(size=units), draw.normal(size=items), period * step * 1.0
    x = draw.normal(size=len(unit))
    signal = trait[unit] + price[item] + _season(draw, when) + draw.choice([0, 0.5]) * x
    tables = {
        "a": {"id": np.arange(items), "v1": price},
        "b": {"id": np.arange(units), "v1": trait, "v2": np.exp(trait / 2)},
        "c": {
            "id": np.arange(len(unit)),
            "t": times(when, True),
            "k1": unit,
            "k2": item,
            "v1": x,
            "y": _label(draw, signal, kind),
        },
    }
    config = table("a", False) + table("b", False) + table("c", True, k1="b", k2="a")
    return Synthetic(tables, config + target("c.y", kind))


def lines(draw, kind):
    """The label is on lines `c`, whose header `b` holds the total and mean of what drives it."""
    headers = int(draw.integers(80, 300))
    when = np.sort(draw.uniform(0, DAYS, headers))
    header = np.repeat(np.arange(headers), 1 + draw.geometric(0.25, headers))
    x = draw.gamma(3, 1, len(header)).round(2)
    total, size = np.bincount(header, x), np.bincount(header)
    tables = {
        "b": {"id": np.arange(headers), "t": times(when), "v1": total, "v2": total / size},
        "c": {
            "id": np.arange(len(header)),
            "t": times(when[header]),
            "k1": header,
            "v1": x,
            "y": _label(draw, x + _season(draw, when[header]), kind),
        },
    }
    return Synthetic(tables, table("b", True) + table("c", True, k1="b") + target("c.y", kind))


def forecast(draw, kind):
    """How many events `c` each `b` has in the next 30 days, given a column with its true rate."""
    parents = int(draw.choice([30, 80]))
    rate = draw.lognormal(0, draw.choice([0.5, 1.2]), parents)
    born = draw.uniform(-300, draw.choice([0, 400]), parents)
    owner = draw.choice(parents, 5000, p=rate / rate.sum())
    when = draw.uniform(0, DAYS, len(owner))
    busy = np.exp(_season(draw, when) / 2)
    kept = np.flatnonzero((when > born[owner]) & (draw.random(len(when)) < busy / busy.max()))
    kept = kept[np.argsort(when[kept])]
    tables = {
        "b": {"id": np.arange(parents), "t": times(born), "v1": rate, "v2": draw.random(parents)},
        "c": {
            "id": np.arange(len(kept)),
            "t": times(when[kept], draw.random() < 0.3),
            "k1": owner[kept],
            "v1": draw.lognormal(0, 1, len(kept)),
            "v2": _earlier_counts(owner[kept], when[kept]),
        },
    }
    label = {
        "binary": "CAST(count(c.id) = 0 AS INTEGER)",
        "multiclass": "least(count(c.id), 3)",
        "regression": "count(c.id)",
    }[kind]
    task = f"""[tasks.task]
table = "b"
type = "{kind}"
horizon = "30 days"
query = '''SELECT b.id, s.timestamp, {label} AS label
FROM timestamps AS s JOIN b ON b.t <= s.timestamp
LEFT JOIN c ON c.k1 = b.id AND c.t > s.timestamp AND c.t <= s.timestamp + INTERVAL '{{timedelta}}'
GROUP BY b.id, s.timestamp'''
"""
    return Synthetic(tables, table("b", True) + table("c", True, k1="b") + task)


SHAPES: tuple[Callable[..., Synthetic], ...] = (events, panel, events, forecast, lines)
KINDS = ("binary", "regression", "multiclass")


def leak_free(seed: int) -> tuple[str, Synthetic]:
    """The name of its shape and task type, and the database."""
    shape, kind = SHAPES[seed % len(SHAPES)], KINDS[seed % len(KINDS)]
    return f"{shape.__name__}, {kind}", shape(np.random.default_rng(seed), kind)


@dataclass(frozen=True)
class Design:
    parents: int = 50
    binary: bool = False
    skewed: bool = False  # family sizes
    effects: bool = False  # whether parents truly differ
    grandparent: bool = False
    half_empty: bool = False
    one_size: bool = False  # the noise is scaled to the median parent, and not to each


def families(seed: int, design: Design, noises: tuple[float, ...]) -> Synthetic:
    """Parents `a` with a column `n0`, `n1`... for each noise, in sampling errors.

    Each is the mean label of the descendants plus that noise. `v1` is the same mean over a period
    that ends before every prediction, and `v2` is the parent's true effect.
    """
    draw, count = np.random.default_rng(seed), design.parents
    sizes = np.ceil(draw.lognormal(2.3, 1, count)).astype(int) if design.skewed else [16] * count
    top = draw.permutation(np.repeat(np.arange(count), sizes))
    middle = 2 * top + draw.integers(2, size=len(top))
    effect = draw.normal(0, 0.7 * design.effects, count)
    signal = effect[top]
    if design.grandparent:
        signal = signal + draw.normal(0, 0.4 * design.effects, 2 * count)[middle]
    chance = 1 / (1 + np.exp(0.8 - signal))

    def labels():
        return (draw.random(len(top)) < chance) * 1 if design.binary else draw.normal(signal)

    def mean(values):
        return np.bincount(top, values) / sizes

    def stored(values):
        return np.where(design.half_empty & (draw.permutation(count) % 2 == 0), np.nan, values)

    y = labels()
    error = np.sqrt((mean(chance * (1 - chance)) if design.binary else np.ones(count)) / sizes)
    error = np.median(error) if design.one_size else error
    planted = [stored(mean(y) + noise * error * draw.normal(size=count)) for noise in noises]
    tables = {
        "a": {
            "id": np.arange(count),
            "v1": stored(mean(labels())),
            "v2": effect,
            **{f"n{index}": column for index, column in enumerate(planted)},
        },
        "c": {
            "id": np.arange(len(top)),
            "t": times(np.sort(draw.uniform(0, DAYS, len(top)))),
            "k1": middle if design.grandparent else top,
            "v1": draw.normal(size=len(top)),
            "y": y,
        },
    }
    config = table("a", False) + table("c", True, k1="b" if design.grandparent else "a")
    if design.grandparent:
        tables["b"] = {"id": np.arange(2 * count), "k1": np.arange(2 * count) // 2}
        config += table("b", False, k1="a")
    return Synthetic(tables, config + target("c.y", "binary" if design.binary else "regression"))

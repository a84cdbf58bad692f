"""Small databases to repair, and ways to look at the result."""

import random
from datetime import timedelta

import pandas as pd

import schemalint
from tests.databases import day


def fixed(tmp_path, frames, **options):
    frames = {name: pd.DataFrame(rows) for name, rows in frames.items()}
    repair = schemalint.fix(frames, output=tmp_path / "out", model=False, isolated=True, **options)
    repair.assert_clean()
    return repair


def treatments(repair):
    return {
        str(subject): change.treatment
        for change in repair.changes
        for subject in change.columns or [change.table]
    }


def written(repair, table):
    return pd.read_parquet(repair.output / f"{table}.parquet")


def parcels(draw):
    rows = []
    for i in range(1200):
        start = day(i / 4) + timedelta(seconds=draw.randrange(9999))
        shipped = start + timedelta(days=draw.uniform(1, 5))
        delivered = shipped + timedelta(days=draw.uniform(1, 9))
        shipped, delivered = (t if t < day(300) and i % 9 else None for t in (shipped, delivered))
        rows.append(
            {
                "id": i,
                "depot_id": i % 30,
                "created_at": start,
                "shipped_at": shipped,
                "delivered_at": delivered,
                "updated_at": delivered or shipped or start,
                "delivery_rating": draw.randrange(1, 6) if delivered else None,
                "status": "delivered" if delivered else "shipped" if shipped else "new",
                "heavy": draw.random() < 0.5,
            }
        )
    return {"parcels": rows, "depots": [{"id": i, "docks": i % 4} for i in range(30)]}


def heats(target):
    draw, rows = random.Random(2), []
    for heat in range(150):
        for place, runner in enumerate(draw.sample(range(40), 8), 1):
            own = {
                "id": len(rows),
                "heat_id": heat,
                "runner_id": runner,
                "created_at": day(7 * heat + 0.5),
            }
            rows.append(own | {target: place, "points": 100 - place * place})
    return {
        "runs": rows,
        "heats": [{"id": i, "created_at": day(7 * i + 0.5)} for i in range(150)],
        "runners": [{"id": i, "height": draw.random()} for i in range(40)],
        "photos": [{"run_id": row["id"], "bib": row["runner_id"]} for row in rows[::3]],
    }

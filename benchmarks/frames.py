"""Time the Python API on frames, beside the same rows as Parquet files.

python benchmarks/frames.py [ORDERS...]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import schemalint

OPTIONS = {"target": "orders.returned", "isolated": True}
YEAR = 365 * 86400


def shop(orders: int) -> dict[str, pd.DataFrame]:
    random, customers = np.random.default_rng(0), orders // 10

    def times(start: str, size: int) -> pd.Series:
        offsets = np.sort(random.integers(YEAR, size=size))
        return pd.Series(pd.Timestamp(start) + pd.to_timedelta(offsets, "s"))

    placed, returned = times("2023-01-01", orders), random.random(orders) < 0.2
    customer_columns = {
        "id": np.arange(customers),
        "created_at": times("2022-01-01", customers),
        "region": pd.Categorical(random.choice(["north", "south", "east"], customers)),
    }
    order_columns = {
        "id": np.arange(orders),
        "customer_id": random.integers(customers, size=orders),
        "created_at": placed,
        "channel": random.choice(["web", "shop", "phone"], orders),
        "amount": random.lognormal(3, 1, orders).round(2),
        "returned": returned,
        "returned_at": (placed + pd.Timedelta(days=9)).where(returned),
    }
    return {"customers": pd.DataFrame(customer_columns), "orders": pd.DataFrame(order_columns)}


def timed(call, source) -> tuple[str, tuple]:
    wall, cpu = time.perf_counter(), time.process_time()
    report = call(source, **OPTIONS)
    return f"{time.perf_counter() - wall:.2f} ({time.process_time() - cpu:.2f})", report.findings


def main(sizes: list[int]) -> None:
    schemalint.audit(shop(2000), **OPTIONS)  # pays for the imports
    print("| Orders | Call | Parquet | pandas | Polars | Arrow | Text times | Same findings |")
    for size in sizes:
        frames = shop(size)
        with TemporaryDirectory() as folder:
            for name, frame in frames.items():
                frame.to_parquet(Path(folder, f"{name}.parquet"))
            converters = (pl.from_pandas, pa.Table.from_pandas)
            converted = [{name: to(frame) for name, frame in frames.items()} for to in converters]
            times = dict.fromkeys(["created_at", "returned_at"], "string")
            converted.append(frames | {"orders": frames["orders"].astype(times)})
            for call in (schemalint.check, schemalint.audit):
                runs = [timed(call, source) for source in (folder, frames, *converted)]
                same = all(findings == runs[0][1] for _, findings in runs)
                seconds = " | ".join(text for text, _ in runs)
                print(f"| {size:,} | `{call.__name__}` | {seconds} | {same} |", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [5000, 5_000_000])

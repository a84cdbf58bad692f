"""What a recomputed aggregate is worth on the shop: python benchmarks/kept_signal.py [SHOPS]

Each shop is the example under another seed, repaired for order-returned. The other dated rows that
tell of earlier returns are unread, so that the history of total_returns is the one difference.
"""

import runpy
import shutil
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import schemalint

EXAMPLE = Path(__file__).parents[1] / "examples" / "shop"
TASK = "order-returned"
OTHERS = ["orders_returned_at", "refunds"]
HISTORY = "customers_total_returns_history"


def model(repaired, unread):
    config = tomllib.loads((repaired / "schemalint.toml").read_text())
    config["tasks"][TASK]["unread"] = unread
    return schemalint.audit(repaired / "data", config=config).tasks[0].model


def main():
    build = runpy.run_path(EXAMPLE / "build.py")["build"]
    print("| Seed | AUROC, dropped | Kept | Macro-F1, dropped | Kept |\n" + "|---" * 5 + "|")
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 5):
        with TemporaryDirectory() as scratch:
            shop = Path(scratch)
            build(shop / "data", seed)
            for name in ("schema.sql", "schemalint.toml"):
                shutil.copy(EXAMPLE / name, shop)
            repaired = shop / "fixed"
            schemalint.fix(config=shop / "schemalint.toml", task=TASK, output=repaired, model=False)
            both = [model(repaired, [*OTHERS, HISTORY]), model(repaired, OTHERS)]
        scores = [m.auroc["matched"] for m in both] + [m.scores["matched"] for m in both]
        print(f"| {seed} | {' | '.join(f'{score:.3f}' for score in scores)} |", flush=True)


if __name__ == "__main__":
    main()

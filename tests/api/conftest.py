import runpy
from pathlib import Path

import pandas as pd
import pytest

SHOP = Path(__file__).parents[2] / "examples/shop"


@pytest.fixture(autouse=True)
def away_from_any_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A folder with the shop example's schema.sql and data/."""
    folder = tmp_path_factory.mktemp("shop")
    runpy.run_path(str(SHOP / "build.py"))["build"](folder / "data")
    (folder / "schema.sql").write_bytes((SHOP / "schema.sql").read_bytes())
    return folder


@pytest.fixture(scope="session")
def frames(shop):
    """Its times are text, as read_csv leaves them."""
    return {path.stem: pd.read_csv(path) for path in (shop / "data").iterdir()}

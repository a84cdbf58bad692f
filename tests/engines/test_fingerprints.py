"""An engine that refused the aggregates would leave every table out of the fingerprint."""

from contextlib import closing
from datetime import date

import pytest

from schemalint.pipeline.fingerprint import take_fingerprint
from schemalint.sources import read_sources
from tests.databases import Database, forum
from tests.engines.loading import into_server

pytestmark = pytest.mark.engines


def test_a_server_gives_the_aggregates_of_every_kind_of_column(server, tmp_path):
    posts = forum(0, posts=50, days=20)["posts"]
    for post in posts:
        post |= {"flag": post["y"] == 1, "a %s name": "é", "day": date(2024, 1, 2), "x": 0.5}
    Database.write(tmp_path, {"posts": posts}, "")
    source = read_sources([into_server([tmp_path / "data/posts.parquet"], server)], None)
    with closing(source.connect()) as engine:
        fingerprint = take_fingerprint(source, engine)
    assert [(part.table, part.size) for part in fingerprint.parts] == [("posts", len(posts))]

"""A caller's own SQLAlchemy engine as the source."""

from contextlib import closing

import pytest
import sqlalchemy

from schemalint.errors import QueryError
from schemalint.sources import read_sources

pytestmark = pytest.mark.engines


def test_its_way_to_connect_is_used_read_only_and_its_pool_is_untouched(server):
    database = server.create("CREATE TABLE t (a INT)")
    url = sqlalchemy.make_url(server.url(database, "root"))
    theirs = sqlalchemy.create_engine(
        url.set(username="nobody"), connect_args={"user": "root"}, isolation_level="AUTOCOMMIT"
    )
    with theirs.connect() as connection:
        driver = connection.connection.driver_connection
    with closing(read_sources(theirs, None).connect()) as ours:
        with pytest.raises(QueryError, match=r"(?i)read.only"):
            ours.rows("DELETE FROM t")
        server.run("INSERT INTO t VALUES (1)", database=database)
        assert ours.rows("SELECT COUNT(*) FROM t") == [(0,)]
    with theirs.connect() as connection:
        assert connection.connection.driver_connection is driver
        connection.exec_driver_sql("DELETE FROM t")
    theirs.dispose()

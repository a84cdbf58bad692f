import pytest

from tests.engines.servers import running


@pytest.fixture(scope="session")
def postgres():
    with running("postgres") as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with running("mysql") as server:
        yield server


@pytest.fixture(params=["postgres", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)

import pytest

from tests.repair.shop import build_shop


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("shop"))

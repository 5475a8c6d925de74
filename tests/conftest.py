import pytest

from weirgate_process import Weirgate


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with the default models, shared by the tests that do not stop it."""
    with Weirgate(tmp_path_factory.mktemp("server")) as running:
        yield running

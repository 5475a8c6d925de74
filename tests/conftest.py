import pytest

from llama_process import llama_server
from weirgate_process import Weirgate


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with the default models, shared by the tests that do not stop it."""
    with Weirgate(tmp_path_factory.mktemp("server")) as running:
        running.wait_for_log("verify are loaded")
        yield running


@pytest.fixture(scope="session")
def llama_url(tmp_path_factory):
    """A real llama-server with a small model."""
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url

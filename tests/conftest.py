import pytest
import trustme

from llama_process import llama_server
from mock_engine import mock_engine
from store_processes import Postgres, Valkey
from weirgate_process import Weirgate


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with the default models, shared by the tests that do not stop it."""
    with Weirgate(tmp_path_factory.mktemp("server")) as running:
        running.wait_for_log("verify are loaded")
        yield running


@pytest.fixture
def key(server):
    return server.customer(credit="10")[1]


@pytest.fixture(scope="session")
def llama_url(tmp_path_factory):
    """A real llama-server with a small model."""
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture(scope="session")
def engine_url():
    with mock_engine() as url:
        yield url


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def valkey():
    with Valkey() as running:
        yield running


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """The PEM files of an authority, and of a certificate for loopback with its key."""
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    issued = authority.issue_cert("127.0.0.1", "localhost")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder / "authority.pem", folder / "server.pem"

"""Each way of installing gives a binary that works outside the checkout."""

import json
import subprocess
import tarfile

import pytest

import weirgate_process
from weirgate_process import ROOT, Weirgate

# Sharing the build folder spares compiling the dependencies again.
INSTALL = ["cargo", "install", "--locked", "--target-dir", ROOT / "target"]


def from_git(folder):
    # Cargo takes the checkout's build of a crate for the clone's, and the other way round.
    forget_own_crates = ["cargo", "clean", "--release", "--workspace"]
    subprocess.run(forget_own_crates, cwd=ROOT, check=True)
    subprocess.run(
        [*INSTALL, "--root", folder, "--git", ROOT.as_uri(), "weirgate"], cwd=folder, check=True
    )
    subprocess.run(forget_own_crates, cwd=ROOT, check=True)
    return folder / "bin/weirgate"


def from_packages(folder):
    subprocess.run(
        ["cargo", "package", "--workspace", "--no-verify", "--allow-dirty"], cwd=ROOT, check=True
    )
    for crate in (ROOT / "target/package").glob("*.crate"):
        with tarfile.open(crate) as archive:
            archive.extractall(folder, filter="data")
    crates = {path.name.rsplit("-", 1)[0]: path for path in folder.glob("weirgate-*")}
    main = crates.pop("weirgate")
    # The libraries are on no registry yet, so their packages stand in.
    patches = [
        f"--config=patch.crates-io.{name}.path={json.dumps(str(path))}"
        for name, path in crates.items()
    ]
    subprocess.run(["cargo", "update", "--workspace", *patches], cwd=main, check=True)
    subprocess.run([*INSTALL, "--root", folder, "--path", main, *patches], cwd=folder, check=True)
    return folder / "bin/weirgate"


def from_archive(folder):
    with tarfile.open(
        subprocess.check_output([ROOT / "scripts/release-archive"], text=True).strip()
    ) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.glob("*/weirgate"))


# The archive comes last, since it puts the checkout's own binary back.
@pytest.mark.parametrize("install", [from_git, from_packages, from_archive])
def test_the_binary_decides_and_serves_the_console_without_a_network(
    install, tmp_path, monkeypatch
):
    monkeypatch.setattr(weirgate_process, "BINARY", install(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert Weirgate(tmp_path).command("models", "pull").returncode == 0
    with Weirgate(tmp_path, env={"HF_HUB_OFFLINE": "1"}) as server:
        body = {"text": "I was charged twice.", "labels": ["billing", "shipping"]}
        reply = server.call(
            server.customer("test")[1], "POST /v1/decision-machine-1/classify", body
        )
        assert reply.json()["label"] == "billing"
        assert "Admin token" in server.call("", "GET /console/sign-in").text
        assert server.call("", "GET /console/style.css").status == 200

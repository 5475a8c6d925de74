"""`weirgate learn` and `weirgate batch` in their own process, with the real models."""

import csv
import json
import signal
import subprocess
from pathlib import Path

import pytest

from weirgate_process import Weirgate, wait_until

WORDS = {
    "billing": ["refund", "invoice", "payment", "overcharged", "receipt"],
    "shipping": ["parcel", "courier", "delivery", "shipment", "package"],
}
EXAMPLES = [(word, label) for label, words in WORDS.items() for word in words]


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A data folder in which no server has ever run."""
    folder = tmp_path_factory.mktemp("taught")
    write_rows(folder / "teams.csv", [("text", "label"), *EXAMPLES])
    weirgate = Weirgate(folder)
    learnt = weirgate.command("learn", str(folder / "teams.csv"), "--json")
    assert json.loads(learnt.stdout)["example_count"] == len(EXAMPLES), learnt.stderr
    return weirgate


def batch_command(weirgate, folder, row_count, out, note=""):
    rows = ((number, EXAMPLES[number % len(EXAMPLES)][0], note) for number in range(row_count))
    write_rows(folder / "in.csv", [("id", "text", "note"), *rows])
    return weirgate.arguments(
        "batch", str(folder / "in.csv"), "--classifier", "teams", "--out", str(out)
    )


def wait_for_size(process, out, size):
    def has_grown():
        return out.exists() and out.stat().st_size > size

    wait_until(lambda: has_grown() or process.poll() is not None, 900, 0.01)
    assert process.poll() is None


def test_a_run_that_is_interrupted_and_killed_resumes_to_the_same_file(taught, tmp_path):
    whole, out = tmp_path / "whole.csv", tmp_path / "out.csv"
    subprocess.run(batch_command(taught, tmp_path, 3000, whole), check=True)
    command = batch_command(taught, tmp_path, 3000, out)
    for how, share in [(signal.SIGINT, 0.05), (signal.SIGKILL, 0.4)]:
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            wait_for_size(process, out, share * whole.stat().st_size)
            process.send_signal(how)
            assert ("same command resumes" in process.communicate()[1]) == (how == signal.SIGINT)
    summary = json.loads(subprocess.check_output([*command, "--json"]))
    assert 1000 < summary["resumed"] < 3000 and summary["failed"] == 0
    assert out.read_bytes() == whole.read_bytes()


def test_50000_rows_run_in_flat_memory(taught, tmp_path):
    """The input is 50 MB, so holding it or its results would show."""
    out, note, resident_mb = tmp_path / "out.csv", "n" * 1000, []
    with subprocess.Popen(batch_command(taught, tmp_path, 50_000, out, note)) as process:
        for rows in (5_000, 48_000):
            wait_for_size(process, out, rows * len(note))
            status = Path(f"/proc/{process.pid}/status").read_text()
            resident_mb.append(int(status.split("RssAnon:")[1].split()[0]) / 1024)
    print("resident MB:", resident_mb)
    assert process.returncode == 0 and resident_mb[1] - resident_mb[0] < 15, resident_mb
    with out.open(newline="") as file:
        answers = [(row["id"], row["label"]) for row in csv.DictReader(file)]
    assert answers == [(str(at), EXAMPLES[at % len(EXAMPLES)][1]) for at in range(50_000)]


def test_a_server_serves_what_was_learnt_before_it_started_and_while_it_runs(taught, tmp_path):
    write_rows(tmp_path / "later.csv", [("text", "label"), ("password", "login")])
    learn = ("learn", str(tmp_path / "later.csv"), "--labels", "billing")
    with taught as server:
        key = (server.data / "first-start.txt").read_text().split("API key:")[1].split()[0]
        assert server.command(*learn).returncode == 0
        for name, text, label in [("teams", "refund", "billing"), ("later", "password", "login")]:
            body = {"text": text, "classifier": name}
            reply = server.call(key, "POST /v1/decision-machine-1/classify", body)
            assert reply.json()["label"] == label
        organization = server.customer(unmetered=True)[0].removeprefix("/orgs/")
        assert "--org" in server.command(*learn).stderr
        assert server.command(*learn, "--org", organization).returncode == 0

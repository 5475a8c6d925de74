"""`weirgate fit` gives the shipped profile again, from the files that the profile names."""

import json
import subprocess
import tomllib

import pytest

from weirgate_process import BINARY, ROOT

SHIPPED = tomllib.loads((ROOT / "crates/decide/profiles/en/fitted.toml").read_text())


def flat(table, path=""):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flat(value, f"{path}{name}.")
        elif isinstance(value, float):
            yield path + name, value


def refit(folder, capabilities, step):
    """A section depends on its own capability's cases only, so it can be fitted alone."""
    files = [ROOT / source.rsplit(" (", 1)[0] for source in SHIPPED["fitted_on"]]
    lines = [line for file in files for line in file.read_text().splitlines()]
    chosen = [line for line in lines if json.loads(line)["capability"] in capabilities]
    cases, out = folder / "cases.jsonl", folder / "fitted.toml"
    cases.write_text("\n".join(chosen[::step]))
    report = json.loads(subprocess.check_output([BINARY, "fit", cases, "--out", out, "--json"]))
    for family in report["families"]:
        assert 0.05 < family["held_out"] / family["choices"] < 0.4
    return dict(flat(tomllib.loads(out.read_text())))


def shipped(*sections):
    return dict(flat({section: SHIPPED[section] for section in sections}))


def test_the_weights_are_fitted_again(tmp_path):
    fitted = refit(tmp_path, ["entities", "extract"], 1)
    assert fitted == pytest.approx(shipped("entities", "extract"), abs=0.015)


def test_the_temperatures_of_yes_no_are_fitted_again(tmp_path):
    assert refit(tmp_path, ["yes-no"], 1) == pytest.approx(shipped("yes_no"), rel=0.05)


def test_a_third_of_the_other_cases_gives_about_the_same_values(tmp_path):
    fitted = refit(tmp_path, ["classify", "classify-tree", "rate"], 3)
    assert fitted == pytest.approx(shipped("classify", "rate"), rel=0.25, abs=0.06)

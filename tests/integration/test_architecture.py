"""The shape that docs/architecture.md describes: imports point down, and no crate swells."""

import graphlib
import re
import tomllib
from collections import defaultdict

import pytest

from weirgate_process import ROOT

CRATES = sorted(path.parent for path in ROOT.glob("crates/*/Cargo.toml"))
SERVER_CRATES = re.compile(r"axum.*|tower-http|actix.*|warp|rocket|poem|salvo|tonic|maud")
COMMENT, RAW_STRING, CHARACTER = r"//[^\n]*", r'\br(#*)".*?"\1', r"'(?:\\.|[^'\\])'"
COMMENT_OR_STRING = re.compile(rf'{COMMENT}|{RAW_STRING}|{CHARACTER}|"(?:\\.|[^"\\])*"', re.S)


def paths_of(tree):
    """The paths in the tree of a `use`, each with the name that it binds."""
    stack, path = [[]], []
    for token in re.findall(r"\w+ as \w+|[\w*]+|[{},]", tree + ","):
        if token == "{":
            stack.append(stack[-1] + path)
        elif token not in "},":
            path = [*path, token]
            continue
        elif path:
            last, _, alias = path[-1].partition(" as ")
            whole = stack[-1] + path[:-1] + ([] if last == "self" else [last])
            yield whole, alias or whole[-1]
        if token == "}":
            stack.pop()
        path = []


def imports_between_modules(sources):
    """For each module, those whose items it names. A re-export counts as its origin."""
    named, bound, globbed = defaultdict(list), {}, defaultdict(list)

    def absolute(module, path):
        if path[0] == "crate":
            return tuple(path[1:])
        if path[0] not in ("self", "super") and (*module, path[0]) not in sources:
            return None
        ups = path.count("super")
        return module[: len(module) - ups] + tuple(path[ups + (path[0] == "self") :])

    for module, text in sources.items():
        code = COMMENT_OR_STRING.sub("", text.split("#[cfg(test)]\nmod tests {")[0])
        for tree in re.findall(r"\buse ([^;]+);", code):
            for path, name in paths_of(tree):
                if (target := absolute(module, path)) is not None:
                    named[module].append(target)
                    bound[(*module, name)] = target
                    globbed[module] += [target[:-1]] if name == "*" else []
        for path in re.findall(r"\b(?:crate|super)(?:::\w+)+", re.sub(r"\buse [^;]+;", "", code)):
            named[module].append(absolute(module, path.split("::")))

    def origin(path):
        depth = max(depth for depth in range(len(path) + 1) if path[:depth] in sources)
        module, item = path[:depth], path[: depth + 1]
        if item in bound and bound[item] != item and item[-1] != "*":
            return origin(bound[item])
        declares = re.compile(rf"pub \w+ {re.escape(item[-1])}\b") if item != module else None
        holders = [glob for glob in globbed[module] if glob in sources and declares]
        return next((glob for glob in holders if declares.search(sources[glob])), module)

    return {module: {origin(path) for path in paths} for module, paths in named.items()}


def circle_in(sources):
    """A folder counts as one module to its siblings, and its files may use what its root shares."""
    siblings = defaultdict(set)
    for module, targets in imports_between_modules(sources).items():
        for target in targets:
            forks = [at for at, (a, b) in enumerate(zip(module, target, strict=False)) if a != b]
            if forks:
                siblings[module[: forks[0] + 1]].add(target[: forks[0] + 1])
    try:
        graphlib.TopologicalSorter(siblings).prepare()
    except graphlib.CycleError as error:
        return " → ".join("::".join(module) for module in reversed(error.args[1]))
    return None


def sources_of(crate):
    sources = {}
    for file in (crate / "src").rglob("*.rs"):
        parts = file.relative_to(crate / "src").with_suffix("").parts
        if parts != ("main",):
            sources[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = file.read_text()
    return sources


def test_a_circle_is_found_through_re_exports_and_folders():
    sources = {
        (): "pub use a::{A as Renamed}; pub use b::*;",
        ("a",): "use crate::{B};",
        ("b",): "pub struct B;",
        ("b", "inner"): "use super::B; // crate::Renamed",
    }
    assert circle_in(sources) is None
    sources["b", "inner"] = "fn f() { crate::Renamed::new() }"
    assert circle_in(sources) in ("a → b → a", "b → a → b")


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_no_modules_import_each_other_in_a_circle(crate):
    assert circle_in(sources_of(crate)) is None


def manifest(folder):
    return tomllib.loads((folder / "Cargo.toml").read_text())


def test_crates_import_only_those_below_them_in_the_manual():
    table = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert sorted(table) == [crate.name for crate in CRATES]
    for crate in CRATES:
        own = [name for name in manifest(crate)["dependencies"] if name.startswith("weirgate-")]
        assert {name.removeprefix("weirgate-") for name in own} <= set(
            table[table.index(crate.name) + 1 :]
        ), crate.name


def test_only_the_top_crate_serves_http():
    shared = manifest(ROOT)["workspace"]["dependencies"]
    for crate in (crate for crate in CRATES if crate.name != "weirgate"):
        for name, own in manifest(crate)["dependencies"].items():
            entries = [entry for entry in (own, shared.get(name)) if isinstance(entry, dict)]
            features = [feature for entry in entries for feature in entry.get("features", [])]
            assert not SERVER_CRATES.fullmatch(name), (crate.name, name)
            assert not any(feature.startswith("server") for feature in features), (crate.name, name)


def test_no_crate_holds_over_30_percent_of_the_source():
    lines = {
        crate.name: sum(text.count("\n") for text in sources_of(crate).values()) for crate in CRATES
    }
    assert max(lines.values()) <= 0.3 * sum(lines.values()), lines

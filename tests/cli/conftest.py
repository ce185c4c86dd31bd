import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from pybridge.cli import main


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


@pytest.fixture
def run(tmp_path, monkeypatch, tiny):
    """Run a command in a folder that holds tiny.csv, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    tiny.assign(arm=tiny["g"].map({0: "Placebo", 1: "Drug"})).to_csv("tiny.csv", index=False)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        is_json = "--json" in arguments and result.stdout
        document = json.loads(result.stdout, parse_constant=refuse_constant) if is_json else None
        return SimpleNamespace(out=result.stdout, err=result.stderr, json=document)

    return run

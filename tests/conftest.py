import json
import signal

import pytest
from hypothesis import HealthCheck, settings

from populace.cli import run

settings.register_profile(
    "quick",
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# A shell starts background jobs with Ctrl-C ignored, and the tests of it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        assert run(line.split(" ")) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    command("generate grid 6 20 -o grid.graph")
    command("generate perceptron 15 -o set.csv")
    return command

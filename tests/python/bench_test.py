import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

CHART = Path(__file__).parents[2] / "bench/chart.py"


def draw(folder, rows):
    (folder / "run.json").write_text(json.dumps({"device": "<a> & $b$", "rows": rows}))
    return subprocess.run([sys.executable, CHART, "run.json", "chart.svg"], cwd=folder, capture_output=True, text=True)


def test_the_chart_shows_geometric_means_and_keeps_text_as_text(tmp_path):
    job = {"routine": "trsv", "variant": "lower", "peer": "other"}
    assert draw(tmp_path, [job | {"ratio": 2}, job | {"ratio": 18}, job | {"fault": "wrong"}]).returncode == 0
    assert {"6.0x", "<a> & $b$", "trsv lower"} <= set(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())


def test_the_chart_refuses_a_run_with_no_peer(tmp_path):
    assert "no chosen row has a peer's time" in draw(tmp_path, [{"routine": "eigs"}]).stderr
    assert not (tmp_path / "chart.svg").exists()

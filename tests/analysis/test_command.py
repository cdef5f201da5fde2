import json
import os
import signal
import subprocess
import threading

import pytest

import earmark
from service.cli import main
from tests.service.servers import EARMARK
from tests.sounds import silence, write


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    return tmp_path / "demo.wav"


def test_the_first_result_is_a_readable_table(demo, capsys):
    capsys.readouterr()
    assert main(["analyze", "demo.wav"]) == 0
    title, heading, *rows = capsys.readouterr().out.splitlines()
    assert title == "demo.wav (1:03.0)"
    assert heading.split()[:5] == ["Start", "End", "Piece", "Section", "Activity"]
    assert rows[0].startswith("0:00.0") and "silence" in rows[0]
    assert any("applause" in row for row in rows)


def test_the_demo_never_overwrites_a_file(demo):
    demo.write_text("mine")
    assert main(["demo"]) == 1
    assert demo.read_text() == "mine"


@pytest.mark.parametrize(("jobs", "decoders"), [("1", 0), ("2", 1)])
def test_one_job_means_one_core(demo, monkeypatch, jobs, decoders):
    monkeypatch.setattr("earmark.audio.features.CORES", 2)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread.name), start(thread)))
    assert main(["analyze", "demo.wav", "--jobs", jobs]) == 0
    assert sum(name.startswith("decoder") for name in started) == decoders


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_bad_file_does_not_stop_a_batch(demo, capsys, jobs):
    demo.with_name("empty.mp3").touch()
    assert main(["analyze", "empty.mp3", "missing.wav", "demo.wav", "--out", "out", "--jobs", jobs]) == 1
    assert capsys.readouterr().err.splitlines() == [
        "empty.mp3: The file is empty.",
        "missing.wav: No such file or directory.",
    ]
    assert json.loads((demo.parent / "out/demo.json").read_text()) == earmark.analyze(demo)


def test_files_with_one_stem_do_not_overwrite_each_others_results(tmp_path):
    (tmp_path / "disc2").mkdir()
    names = ("01.wav", "01.aiff", "disc2/01.wav")
    files = [str(write(tmp_path / name, silence(seconds))) for seconds, name in enumerate(names, 1)]
    assert main(["analyze", *files, "--out", str(tmp_path / "out"), "--jobs", "1"]) == 0
    results = {path.name: json.loads(path.read_text())["duration"] for path in (tmp_path / "out").iterdir()}
    assert results == {"01.wav.json": 1, "01.aiff.json": 2, "01.wav-2.json": 3}


def test_ctrl_c_starts_no_further_file(tmp_path):
    pipes = [tmp_path / f"{number}.wav" for number in range(5)]
    for pipe in pipes:
        os.mkfifo(pipe)  # whoever opens one waits for ever

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    command = [*EARMARK, "analyze", "--jobs", "2", *pipes]
    process = subprocess.Popen(command, process_group=0, preexec_fn=as_in_a_terminal)
    try:
        with pipes[0].open("wb"), pipes[1].open("wb"):
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == 130
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)

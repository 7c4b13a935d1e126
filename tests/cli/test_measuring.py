"""The runners against outside truth: known delays, logged turns, and the runtime's own trace."""

import json
import os
import time
from dataclasses import replace
from itertools import groupby
from statistics import median

import pytest
from real_samples.runtime_networks import onnx_chain

from edgetui import load
from edgetui.measuring import models
from edgetui.measuring.builds import Build
from edgetui.runners.child.measuring import MIN_RUNS, plain_times, timed
from edgetui.runners.job import Job
from edgetui.runners.runtimes import RUNTIMES
from support.command import run
from support.runs import write_record, write_runs


def test_a_known_delay_is_measured_in_microseconds():
    started = time.perf_counter()
    times = timed(lambda: time.sleep(0.004), 0, least=5, most=5)
    assert min(times) >= 4000 and sum(times) <= (time.perf_counter() - started) * 1e6


def take_turns(tmp_path, monkeypatch, names, layers_of):
    """Measure with a stand-in for the runtime, on threads. Returns the profiles and its log."""
    log = []

    def run_job(job, folder, timeout_s, on_step):
        def infer():
            log.append((job.number, job.model))
            time.sleep(0.001)

        try:
            times, _ = plain_times(infer, replace(job, seconds=0, core=None))
        finally:
            for descriptor in job.ring:
                os.close(descriptor)
        write_runs(folder / f"trace-{job.number}.json", [layers_of(job)] * 3)
        write_record(folder, job.number, times, turn=job.turn)

    monkeypatch.setattr(models, "run_job", run_job)
    monkeypatch.setattr(models, "is_settled", lambda first, other: len(first) == 3)
    builds = [Build(name, Job("onnxruntime", name), RUNTIMES[0], name[0]) for name in names]
    return models.Models(builds, 60, 60).measure(tmp_path, lambda step: None, is_first=True), log


@pytest.mark.parametrize("count", [2, 3])
def test_builds_measure_in_alternation_and_each_turn_has_another_start(
    tmp_path, monkeypatch, count
):
    names = ["a.xml", "b.xml", "c.xml"][:count]
    profiles, log = take_turns(tmp_path, monkeypatch, names, lambda job: {"stem": 100})
    for number in (1, 2, 3):
        order = [name for name, _ in groupby(name for turn, name in log if turn == number)]
        first = (number - 1) % count
        # Each warms up, and then times its slices.
        assert order == (names[first:] + names[:first]) * (1 + MIN_RUNS)
    assert [(one.name, one.runs, one.warnings) for one in profiles] == [
        (n[0], 9, ()) for n in names
    ]


def test_a_turn_that_ran_other_layers_is_not_dropped_in_silence(tmp_path, monkeypatch):
    def layers_of(job):
        return {"other": 100} if (job.model, job.number) == ("b.xml", 1) else {"stem": 100}

    (_, side), _ = take_turns(tmp_path, monkeypatch, ["a.xml", "b.xml"], layers_of)
    assert (side.runs, side.warnings[0][:12]) == (6, "1 of 3 turns")


def test_the_processes_of_a_folder_are_pooled_before_its_model_joins(tmp_path):
    """Alone, the slow process has too much time in a layer that the model lacks."""
    onnx_chain(tmp_path / "chain.onnx", 2)
    for number, added_us in ((1, 5), (2, 300), (3, 5)):
        layers = {"/b0/Conv": 100, "/b1/Conv": 100, "added": added_us}
        write_runs(tmp_path / f"trace-{number}.json", [layers] * 3)
        write_record(tmp_path, number, [200.0] * 3, turn=f"x-{number}", model="chain.onnx")
    (profile,) = load(tmp_path)
    (printed,) = json.loads(run("summary", tmp_path, "--json").out)["profiles"]
    assert (profile.name, profile.runs) == (printed["name"], printed["runs"]) == ("chain", 9)


@pytest.mark.sweep
def test_the_times_and_the_threads_are_those_that_onnx_runtime_logs(tmp_path):
    pytest.importorskip("onnxruntime")
    onnx_chain(tmp_path / "chain.onnx", 20)
    started = time.perf_counter()
    assert run("run", tmp_path / "chain.onnx", "--threads", "3", "-o", tmp_path / "kept").code == 0
    wall_us = (time.perf_counter() - started) * 1e6
    record = json.loads((tmp_path / "kept" / "run-1.json").read_text())
    events = json.loads((tmp_path / "kept" / "trace-1.json").read_text())
    logged_us = [event["dur"] for event in events if event["name"] == "model_run"][1:]
    ratios = [ours / theirs for ours, theirs in zip(record["profiled_us"], logged_us, strict=True)]
    assert min(ratios) >= 1 and median(ratios) < 3 and sum(record["plain_us"]) < wall_us
    # The last node, because the trace cannot tell the threads apart until they have started.
    node = [event for event in events if event["name"].endswith("_kernel_time")][-1]
    assert len(node["args"]["thread_scheduling_stats"]["sub_threads"]) == 2

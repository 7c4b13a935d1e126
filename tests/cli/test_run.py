"""`edgetui run`, with real runtimes where they are installed, and with real commands."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest
from real_samples.runtime_networks import onnx_chain, tflite_cnn

from edgetui import load
from edgetui.parsers.assembly import run_folders
from edgetui.parsers.registry.manifest import FORMATS
from edgetui.runners import runtimes
from edgetui.views.pages.overview import entries, opening_entry
from support import SAMPLES
from support.command import EDGETUI, run, stop_ignoring_signals
from support.runs import LAYERS, write_trace
from support.terminal import on_terminal, read_until

PLAN, BRANCHNET = SAMPLES / "st_leafspot_h7_c_info.json", SAMPLES / "branchnet.tflite"


def needs(package):
    return pytest.mark.skipif(find_spec(package) is None, reason=f"{package} is not installed")


def as_json(*arguments):
    result = run(arguments[0], "--json", *arguments[1:])
    assert result.code == 0, result.err
    return json.loads(result.out)


def only_profile(*arguments):
    (profile,) = as_json(*arguments)["profiles"]
    return profile


@pytest.fixture
def idle_machine(monkeypatch):
    """Tests share the cores, so a real run would at times warn that the machine was busy."""
    monkeypatch.setattr(run_folders, "_BUSY_SHARE", 0)


@pytest.fixture
def chain(tmp_path):
    onnx_chain(tmp_path / "chain.onnx", 4, wide_block=1)
    return tmp_path / "chain.onnx"


@pytest.mark.parametrize(
    "runtime",
    [pytest.param(one.name, marks=needs(one.package)) for one in runtimes.RUNTIMES],
)
@pytest.mark.sweep
def test_a_kept_folder_opens_with_the_same_figures(tmp_path, chain, idle_machine, runtime):
    model = chain if runtime in ("onnxruntime", "openvino") else BRANCHNET
    first = only_profile("run", model, "--with", runtime, "-o", tmp_path / "kept")
    again = only_profile("summary", tmp_path / "kept")
    for key in ("name", "runs", "layers", "time_us", "latency_us", "macs", "facts", "ram_bytes"):
        assert first[key] == again[key]
    assert first["model"]["matched_pct"] > 50 and first["warnings"] == []
    if runtime == "vela":
        assert first["peak_live_bytes"] and first["flash_bytes"]
    else:
        assert first["runs"] >= 12 and "profiler_overhead_pct" in first["facts"]
    assert not any(path.is_symlink() or path.is_dir() for path in (tmp_path / "kept").iterdir())


@pytest.mark.sweep
@needs("ai_edge_litert")
def test_litert_runs_without_xnnpack_too():
    rows = only_profile("run", BRANCHNET, "--device", "builtin", "--threads", "2")
    assert (rows["layers"], rows["facts"]["kernels"], rows["facts"]["threads"]) == (
        11,
        "builtin",
        2,
    )


@pytest.mark.sweep
@pytest.mark.parametrize(
    "runtime", [pytest.param(one, marks=needs(one)) for one in ("onnxruntime", "openvino")]
)
def test_an_open_dimension_is_named_until_it_has_a_size(chain, runtime):
    command = ("run", chain, "--with", runtime)
    model = onnx.load(chain)
    for end in (*model.graph.input, *model.graph.output):
        end.type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, chain)
    result = run(*command)
    assert result.code == 2 and "--shape batch=1" in result.err
    assert 'no input or open dimension "n"' in run(*command, "--shape", "n=1").err
    assert "cannot be (2,3,24,24)" in run(*command, "--shape", "2x3x24x24").err
    assert only_profile(*command, "--shape", "batch=2")["macs"] == 2 * 4 * 16 * 144 * 576


@pytest.mark.sweep
@needs("openvino")
def test_openvinos_own_layers_stay_one_profile_although_their_names_change():
    assert only_profile("run", SAMPLES / "keynet_int8.tflite", "--with", "openvino")["runs"] == 12


@needs("onnxruntime")
def test_inputs_come_from_a_file_or_the_error_says_what_is_wrong(chain, tmp_path):
    path = tmp_path / "x.npz"
    np.savez(path, t0=np.zeros((3, 5)))
    assert '(3,5) for "t0", which is (1,16,24,24)' in run("run", chain, "--inputs", path).err
    assert "no.npz cannot be read: No such" in run("run", chain, "--inputs", "no.npz").err
    path.write_text("no archive")
    assert "cannot be read as an .npz" in run("run", chain, "--inputs", path).err
    np.savez(path, np.zeros((3, 16, 24, 24)))
    assert only_profile("run", chain, "--inputs", path)["facts"]["inputs"] == "x.npz"


@pytest.mark.sweep
@needs("onnxruntime")
def test_the_reference_leads_to_the_nodes_to_exclude(chain, idle_machine, tmp_path):
    from real_samples import quantize

    quantize.onnxruntime(str(chain), str(tmp_path / "int8.onnx"), "")
    profile = only_profile(
        "run", tmp_path / "int8.onnx", "--reference", chain, "-o", tmp_path / "k"
    )
    assert "random inputs" in profile["warnings"][0] and profile["measures"]["sqnr_db"] < 10
    (kept,) = load(tmp_path / "k")
    assert (entries(kept)[0].title, opening_entry(kept).cause.subject) == (
        "The inputs were random",
        "accuracy",
    )
    plan = json.loads(run("plan", "precision", tmp_path / "k", "--json").out)
    assert plan["keep"] == ["/b1/Conv", "/b1/Relu", "/b2/Conv", "/b2/Relu"]
    assert [one["text"][:13] for one in plan["snippets"]] == ["nodes_to_excl", "ignored_scope"]


@pytest.mark.sweep
@needs("ai_edge_litert")
def test_a_model_has_no_error_against_its_own_copy(tmp_path):
    for name in ("a.tflite", "b.tflite"):
        tflite_cnn(tmp_path / name)
    profile = only_profile("run", tmp_path / "a.tflite", "--reference", tmp_path / "b.tflite")
    assert profile["measures"]["sqnr_db"] == 150


@pytest.mark.sweep
@needs("onnxruntime")
def test_two_models_take_turns_and_their_folders_give_the_same_verdict(tmp_path):
    small, large, kept = (tmp_path / name for name in ("small.onnx", "large.onnx", "kept"))
    onnx_chain(small, 2)
    onnx_chain(large, 40)
    diff = as_json("run", small, large, "--limit", "60", "-o", kept)
    assert (diff["verdict"], diff["a"]["name"], diff["b"]["name"]) == ("slower", "small", "large")
    assert as_json("diff", kept / "a", kept / "b")["noise"] == diff["noise"]
    assert len(list((kept / "a").glob("trace-*.json"))) >= 6
    assert None not in only_profile("summary", kept / "a")["latencies"].values()


@needs("onnxruntime")
def test_a_failure_has_the_runtimes_last_lines_and_keeps_nothing(chain, tmp_path):
    assert "choose from" in run("run", chain, "--device", "abacus").err
    assert "took too long" in run("run", chain, "--timeout", "0.1", "-o", tmp_path / "kept").err
    model = onnx.load(chain)
    model.graph.node[1].op_type = "NoSuchOp"
    onnx.save(model, chain)
    result = run("run", chain, "-o", tmp_path / "kept")
    assert result.code == 2 and "chain.onnx: ONNX Runtime failed" in result.err
    assert "NoSuchOp" in result.err and "Traceback" not in result.err
    assert not (tmp_path / "kept").exists()


def processes_with(word):
    found = subprocess.run(["pgrep", "-f", word], capture_output=True, text=True).stdout
    return set(map(int, found.split()))


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it did not happen")


@pytest.mark.sweep
@needs("onnxruntime")
@pytest.mark.skipif(not shutil.which("pgrep"), reason="pgrep is not installed")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_the_command(chain, tmp_path, stop):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [*EDGETUI, "run", chain, chain, "-o", tmp_path / "kept"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=environment, preexec_fn=stop_ignoring_signals) as process:
        until(lambda: len(processes_with(f"start_child.*{scratch}")) == 2)
        process.send_signal(stop)
    until(lambda: not processes_with(f"start_child.*{scratch}"))
    assert stop == signal.SIGKILL or not list(scratch.iterdir())


def test_without_a_runtime_the_error_has_the_install_command(monkeypatch):
    monkeypatch.setattr(runtimes, "find_spec", lambda name: None)
    assert "pip install '.[litert]'" in run("run", BRANCHNET).err
    assert "pip install '.[vela]'" in run("run", BRANCHNET, "--with", "vela").err
    assert "takes no .tflite model" in run("run", BRANCHNET, "--with", "onnxruntime").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((PLAN,), "neither an ONNX nor a TFLite model"),
        ((BRANCHNET, "--", "true"), "Give models, or else"),
        ((BRANCHNET, "--repeat", "2"), "--repeat is not for a model"),
        (("--threads", "2", "--", "true"), "--threads is not for a command"),
        (("-o", SAMPLES, "--", "true"), "is not empty"),
        (("--", "no-such-program"), "no-such-program: cannot be started"),
        (("--", "true"), "it printed nothing"),
        (("--", "echo", "hello"), "its output is not a report"),
        (("--timeout", "0.2", "--", "sleep", "30"), "took too long"),
        (("--", "sh", "-c", "echo board is gone >&2; exit 3"), "exit code 3. Its last lines:\n  board is gone"),
    ],
)  # fmt: skip
def test_what_cannot_run_exits_with_2(arguments, cause):
    result = run("run", *arguments)
    assert result.code == 2 and cause in result.err


@pytest.mark.parametrize("script", ['echo "{ noise" >&2; cat "$0"', 'echo noise; cat "$0" >&2'])
def test_a_report_opens_from_either_stream(script):
    assert only_profile("run", "--", "sh", "-c", script, PLAN)["peak_live_bytes"] == 140_016


def test_arguments_reach_the_command_as_they_are():
    words = ["$HOME; --json *", "--", "two words"]
    script = "import sys; print('name,time_us'); [print(f'{w},1') for w in sys.argv[1:]]"
    page = run("run", "--", sys.executable, "-c", script, *words).out
    assert "3 layers" in page and all(word in page for word in words)


def test_repeats_become_runs_of_one_profile(tmp_path):
    script = 'echo x >> "$0"; echo name,time_us; echo "stem,10$(wc -l < "$0" | tr -d " ")"'
    command = ("sh", "-c", script, tmp_path / "count")
    profile = only_profile("run", "--repeat", "5", "-o", tmp_path / "kept", "--", *command)
    assert (profile["runs"], profile["time_us"]) == (5, 103)
    assert as_json("diff", tmp_path / "kept", tmp_path / "kept")["verdict"] == "within-noise"


def test_a_folder_named_run_still_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run").mkdir()
    write_trace(Path("run/net.json"))
    assert f"{len(LAYERS)} layers" in run("run").out


def test_opening_a_report_imports_no_runner_and_no_runtime():
    code = (
        "import sys, edgetui.cli\n"
        f"sys.argv = ['edgetui', 'summary', {str(BRANCHNET)!r}]\n"
        "try: edgetui.cli.main()\n"
        "except SystemExit: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "edgetui run MODEL" in done.stdout
    assert not {"edgetui.runners", *(one.package for one in runtimes.RUNTIMES)} & set(
        done.stderr.split()
    )


def test_help_has_a_recipe_for_every_toolchain():
    for entry in (one for one in FORMATS if one.label):
        assert entry.name in run("help").out
        assert "edgetui " in run("help", entry.label).out == run("help", entry.name).out
    assert run("help", "abacus").code == 2


@pytest.fixture
def ssh(tmp_path):
    """The start of a command that logs in to an sshd of this test's own."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (sshd and shutil.which("ssh")) or (os.getuid() == 0 and not Path("/run/sshd").is_dir()):
        pytest.skip("there is no sshd")
    for name, phrase in (("host", ""), ("open", ""), ("locked", "sesame")):
        subprocess.run(
            ["ssh-keygen", "-qt", "ed25519", "-N", phrase, "-f", tmp_path / name], check=True
        )
    keys = tmp_path / "authorized"
    keys.write_text("".join((tmp_path / f"{name}.pub").read_text() for name in ("open", "locked")))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    settings = (f"AuthorizedKeysFile={keys}", "ListenAddress=127.0.0.1", "StrictModes=no", "PidFile=none", "PasswordAuthentication=no", "KbdInteractiveAuthentication=no", "UsePAM=yes")  # fmt: skip
    options = [word for one in settings for word in ("-o", one)]
    server = [sshd, "-D", "-e", "-f", os.devnull, "-p", port, "-h", tmp_path / "host", *options]
    with subprocess.Popen(server, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "listening" in process.stderr.readline()
            client = ("IdentitiesOnly=yes", "IdentityAgent=none", "StrictHostKeyChecking=no", f"UserKnownHostsFile={os.devnull}")  # fmt: skip
            options = [word for one in client for word in ("-o", one)]
            yield lambda key: ["ssh", "-F", os.devnull, *options, "-p", port, "-i", str(tmp_path / key), "127.0.0.1"]  # fmt: skip
        finally:
            process.terminate()


def test_over_a_real_sshd(ssh):
    assert only_profile("run", "--", *ssh("open"), "cat", PLAN)["peak_live_bytes"] == 140_016
    result = run("run", "--", *ssh("open"), "cat", "/no/such/report")
    assert result.code == 2 and "/no/such/report: No such file" in result.err


def test_a_prompt_works_before_the_screen_opens_and_never_hangs_it(ssh):
    with on_terminal(f'exec "$@" run -- {" ".join(ssh("locked"))} cat {PLAN}', b"passphrase") as (
        _,
        master,
    ):
        os.write(master, b"sesame\n")
        assert b"leafspot" in read_until(master, b"Quit")
        os.write(master, b"r")
        assert b"Stale" in read_until(master, b"Stale")

"""What a CI job depends on: exit codes, whole output, and exact names in what is pasted."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import MADE, SAMPLES, load_one
from support.command import EDGETUI, run

GOOD = "name,op,unit,time_us\nstem,Conv,NPU,1000\n<b&ody>,Conv,NPU,2000\nhead,Softmax,CPU,500\n"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs /dev and resource limits")


@pytest.fixture
def table(tmp_path):
    (tmp_path / "a.csv").write_text(GOOD)
    return tmp_path / "a.csv"


def test_an_empty_file_in_a_checked_folder_is_no_pass(table):
    (table.parent / "b.csv").touch()
    result = run("check", table.parent, "--max-latency", "1s")
    assert (result.code, "b.csv: is empty" in " ".join(result.out.split())) == (2, True)
    assert run("summary", table.parent).code == 0


def test_junit_has_a_case_for_each_budget_and_no_skips(table):
    target = table.parent / "out.xml"
    budgets = ["--max-latency", "1ms", "--max-fallbacks", "1", "--max-ram", "1KiB"]
    assert run("check", table, *budgets, "-o", target).code == 2
    root = ElementTree.parse(target).getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    cases = {case.get("name"): case[0] for case in root.iter("testcase")}
    assert [child.tag for child in cases.values()] == ["failure", "system-out", "error"]
    assert "<b&ody>" in cases["max-latency"].text


def test_junit_shows_a_file_that_does_not_open(table):
    result = run("check", table, "absent.csv", "--max-latency", "1s", "--to", "junit")
    assert ElementTree.fromstring(result.out.encode()).get("errors") == "1"


@pytest.mark.parametrize("command", ["diff", "export"])
def test_json_is_short_for_to_json(command, table):
    files = [table] * (2 if command == "diff" else 1)
    assert run(command, *files, "--json").out == run(command, *files, "--to", "json").out


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("query", ["op:conv", "unit:cpu"])
@pytest.mark.parametrize(
    "budget", [("--max-latency", "1s"), ("--max", "time=1s"), ("--max-fallbacks", "5")]
)
def test_a_filtered_export_passes_no_budget_on_its_sums(table, form, query, budget):
    exported = run("export", table, "--filter", query, "--to", form).out
    assert run("check", "-", *budget, stdin=exported.encode()).code == 2


@posix_only
def test_a_short_write_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_text("name,time_us\n" + "a,5\n" * 300)
    command = ["bash", "-c", 'ulimit -f 4 && exec "$@"', "-", *EDGETUI, "export", "a.csv"]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with (tmp_path / "out.csv").open("wb") as stream:
        done = subprocess.run(command, stdout=stream, cwd=tmp_path, env=environment, check=False)
    assert done.returncode == 2


@posix_only
def test_output_to_dev_stdout_goes_on_where_the_shell_is(table):
    script = 'echo before; "$@" export a.csv --columns name -o /dev/stdout; echo after'
    with (table.parent / "job.log").open("wb") as stream:
        subprocess.run(
            ["sh", "-c", script, "-", *EDGETUI], stdout=stream, cwd=table.parent, check=True
        )
    assert (table.parent / "job.log").read_text() == "before\nname\nstem\n<b&ody>\nhead\nafter\n"


@posix_only
def test_a_closed_standard_error_breaks_no_budget(table):
    (table.parent / "notes.md").write_text("Measured on the bench.\n")
    reader, writer = os.pipe()
    os.close(reader)
    command = [*EDGETUI, "check", table.parent, "--max-latency", "1s"]
    code = subprocess.run(command, stdout=writer, stderr=writer, check=False).returncode
    os.close(writer)
    assert code == 0


def noise_report(name):
    return (MADE / "espdl_name_with_space.txt").read_text().replace("/head/out conv/Conv", name)


@pytest.mark.parametrize("name", ["/block–a/Conv", "/主干（1）/Conv", "/out conv/Conv"])
@pytest.mark.parametrize("options", [(), ("--ascii",)])
def test_a_pasted_name_is_the_models(name, options):
    page = run("plan", "precision", "-", *options, stdin=noise_report(name).encode()).out
    quoted = page.partition("dispatching_table.append(")[2].partition(", int16")[0]
    assert json.loads(quoted) == name
    assert page.isascii() or not options


def test_signs_that_an_editor_has_put_everywhere_are_made_plain_in_names_too():
    text = "It’s slow:\n" + noise_report("/block–a/Conv")
    assert "/block-a/Conv" in load_one(text).layers["name"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes")
def test_a_model_whose_file_name_is_not_utf8_is_named_so_that_python_opens_it(tmp_path):
    model = tmp_path / os.fsdecode("模板.onnx".encode("gbk"))
    model.write_bytes((SAMPLES / "forknet.onnx").read_bytes())
    plan = json.loads(run("plan", "cut", SAMPLES / "rknn_forknet_build.log", model, "--json").out)
    quoted = plan["cuts"][0]["snippets"][0]["text"].partition("model=")[2].partition(",\n")[0]
    assert eval(quoted) == str(model)
    assert (
        run(
            "save",
            SAMPLES / "rknn_forknet_build.log",
            model,
            "--join",
            "-o",
            tmp_path / "a.edgetui",
        ).code
        == 0
    )

import asyncio
import json
import threading
from contextlib import asynccontextmanager

from edgetui.cli.explorer import OpenFiles
from edgetui.cli.sources import Loading
from edgetui.tui.app import Explorer
from edgetui.tui.reloading import Reloader, Snapshot
from edgetui.tui.session import Session
from edgetui.tui.versions import MAX_EARLIER, update
from edgetui.tui.workspace import Workspace
from support import SAMPLES
from support.explorer import Screen, explorer
from support.runs import LAYERS, write_trace

FASTER = LAYERS | {"/body/Conv": 2000}


def session_on(source):
    files = OpenFiles([str(source)], Loading(join=True))
    snapshot = files.load()
    return files, Session(snapshot.profiles, snapshot.paths, errors=snapshot.errors)


@asynccontextmanager
async def reloading(source, **options):
    files, session = session_on(source)
    async with Explorer(
        Workspace(session, reloader=Reloader(files), **options)
    ).run_test() as pilot:
        yield Screen(pilot)


async def reload(screen, key="r"):
    await screen.press(key)
    for _ in range(2000):
        if "Reading" not in screen.status:
            return
        await asyncio.sleep(0.01)


async def test_a_file_that_is_no_report_is_not_counted_as_a_build(tmp_path):
    write_trace(tmp_path / "net.json")
    (tmp_path / "notes.txt").write_text("Measured with the fan off.\n")
    async with reloading(tmp_path, tab="Profiles") as screen:
        assert "1 build, and 1 unread file" in screen.status


async def test_a_reload_keeps_filter_sort_and_cursor_and_the_version_before(tmp_path):
    path = write_trace(tmp_path / "net.json")
    async with reloading(path) as screen:
        await screen.press("2", "/", *"conv", "enter", "j")
        assert screen.cursor_row[1] == "/stem/Conv"
        write_trace(path, 1, FASTER)
        await reload(screen)
        assert "(faster)" in screen.status
        assert [row[1] for row in screen.rows("# Layer")] == ["/stem/Conv", "/body/Conv"]
        assert screen.cursor_row[1] == "/stem/Conv"
        await screen.press("6")
        assert "A net (earlier 1)" in screen.lines[0] and "B is faster" in screen.text
        await reload(screen)
        assert "Nothing has changed" in screen.status


async def test_a_half_written_or_deleted_file_leaves_the_last_good_profile(tmp_path):
    path = write_trace(tmp_path / "net.json")
    whole = path.read_text()
    async with reloading(path) as screen:
        good = screen.app.workspace.session.profile
        for damage in (lambda: path.write_text(whole[: len(whole) // 2]), path.unlink, path.touch):
            damage()
            await reload(screen)
            assert "[stale]" in screen.lines[0] and screen.app.workspace.session.profile is good
        path.write_text(whole)
        await reload(screen)
        assert "[stale]" not in screen.lines[0]


async def test_files_are_read_off_the_ui_thread(tmp_path, monkeypatch):
    threads, load = [], OpenFiles.load
    async with reloading(write_trace(tmp_path / "net.json")) as screen:
        monkeypatch.setattr(
            OpenFiles,
            "load",
            lambda *given: threads.append(threading.current_thread()) or load(*given),
        )
        await reload(screen)
    assert threads and threading.current_thread() not in threads


async def test_a_new_version_in_a_folder_takes_the_view_and_three_make_a_history(tmp_path):
    write_trace(tmp_path / "1.json")
    async with reloading(tmp_path) as screen:
        for number in (2, 3):
            write_trace(tmp_path / f"{number}.json", number, FASTER)
            await reload(screen)
        await screen.press("6")
        assert screen.lines[0].startswith(" A 2  B 3 ")
        await screen.command("Table: history")
        assert screen.cursor_row[:4] == ["/body/Conv", "Conv", "▅", "▁"]
        assert "3 versions, by layer" in screen.text


def test_only_so_many_earlier_versions_are_kept(tmp_path):
    files, session = session_on(write_trace(tmp_path / "net.json", runs=2))
    for seed in range(1, MAX_EARLIER + 3):
        write_trace(tmp_path / "net.json", seed, runs=2)
        update(session, files.load())
    names = [profile.name for profile in session.in_order]
    assert names == [f"net (earlier {n})" for n in range(3, MAX_EARLIER + 3)] + ["net"]


async def test_the_statistic_changes_the_times_and_details_show_the_runs(tmp_path):
    async with explorer(write_trace(tmp_path / "net.json")) as screen:
        await screen.press("2")
        await screen.command("Statistic: min")
        assert "by min" in screen.lines[0] and "Min ▼" in screen.text
        await screen.press("enter")
        assert "Distribution (20 runs" in screen.text


async def test_the_list_has_a_row_for_an_unreadable_file_and_pools_marked_runs(tmp_path):
    for seed in range(3):
        write_trace(tmp_path / f"r{seed}.json", seed)
    (tmp_path / "z.log").write_text("Segmentation fault\n")
    async with reloading(tmp_path, tab="Profiles") as screen:
        await screen.press("G")
        assert "z.log: is not a report" in screen.prose
        await screen.press("g", "space", "space")
        await screen.command("Pick A")
        await screen.press("g", "j", "j")
        await screen.command("Pick B")
        assert screen.lines[0].startswith(" A r0 +1  B r2 ")


async def test_the_overview_and_the_comparison_are_written_as_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(SAMPLES / "rknn_detectors_perf.txt") as screen:
        await screen.press("e", "enter", "6", "e", "enter")
    pages = [path.read_text() for path in tmp_path.glob("*.md")]
    assert len(pages) == 2 and all("#### Device and versions" in page for page in pages)


async def test_a_reload_notices_a_buffer_that_alone_has_changed(tmp_path):
    report = json.loads((SAMPLES / "st_leafspot_h7_c_info.json").read_text())
    path = tmp_path / "c_info.json"
    path.write_text(json.dumps(report))
    async with reloading(path) as screen:
        next(one for one in report["buffers"] if not one["is_param"])["name"] = "renamed"
        path.write_text(json.dumps(report))
        await reload(screen)
        assert screen.status.startswith("Reloaded")


def test_a_file_that_never_stands_still_does_not_hold_up_the_others():
    looks = iter(range(10**6))

    class Busy:
        is_slow = False

        def state(self):
            return {"app.log": next(looks), "report.csv": "new"}

        def load(self, more=()):
            return Snapshot([], [], [])

    delivered = threading.Event()
    reloader = Reloader(Busy(), watch=True, state={"app.log": -1, "report.csv": "old"})
    reloader.start(lambda snapshot: delivered.set(), print)
    assert delivered.wait(20)
    reloader.stop()


async def test_watching_waits_on_an_empty_folder(tmp_path):
    files = OpenFiles([str(tmp_path)], Loading(join=True), [str(tmp_path)])
    reloader = Reloader(files, watch=True, awaited=[str(tmp_path)])
    async with Explorer(Workspace(Session([], []), reloader=reloader)).run_test() as pilot:
        screen = Screen(pilot)
        await screen.press("1", "6", "p", "escape")
        assert "Waiting for a report" in screen.text
        write_trace(tmp_path / "net.json")
        for _ in range(2000):
            if pilot.app.workspace.session.loaded:
                break
            await asyncio.sleep(0.01)
        assert ("net" in screen.text, "Waiting" in screen.text) == (True, False)

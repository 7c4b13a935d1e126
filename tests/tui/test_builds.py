"""The list of builds: the trade-off, its limits and its columns."""

import re
from dataclasses import replace

import pytest

from edgetui.model import OutputCosine, Stated
from edgetui.parsers import load
from edgetui.sample_logs import demo_files
from support import SAMPLES, corpus, field, profile_of
from support.explorer import explorer


def yolos():
    paste = corpus("rknn/six_yolos_pasted.txt")
    return load(paste, score=str(paste))


def build(name, ram_kib, flash_kib, **more):
    sizes = {"ram": {"activations": ram_kib << 10}, "flash": {"weights": flash_kib << 10}}
    return profile_of({"macs": 1}, name=name, **sizes, **more)


async def test_the_first_screen_says_which_yolos_are_worth_their_time():
    async with explorer(*yolos(), tab="Profiles") as screen:
        assert "Worth their time: YOLOv5s, YOLOv6s, DAMO-YOLO-S" in screen.lines[0]
        chart = "\n".join(screen.lines[3:12])
        assert all(profile.name in chart for profile in yolos())
        assert re.findall("┴([0-9]+) ms", chart) == ["20", "30", "40", "50"]
        assert screen.rows("Why not")[5][-5:] == ["DAMO-YOLO-S", "is", "faster", "and", "better"]
        assert "Space Mark" in screen.lines[-1]
        await screen.press("j", "enter")
        assert screen.lines[0].startswith(" YOLOv6s (2 of 6)")


async def test_a_limit_on_the_time_rules_builds_out():
    async with explorer(*yolos(), tab="Profiles") as screen:
        await screen.press("$", *"27ms", "enter")
        assert "YOLOv5s, YOLOv6s  4 ruled out" in screen.lines[0]
        (damo,) = [row for row in screen.rows("Why not") if row[1] == "DAMO-YOLO-S"]
        assert damo[0] == "✗" and damo[-4:] == ["1.56", "ms", "too", "slow"]
        await screen.press("$", "enter")
        assert "ruled out" not in screen.text


async def test_without_a_score_a_limit_names_the_builds_within_it_and_marks_only_the_others():
    def timed(name, *rows):
        return profile_of({"unit": "NPU", "time_us": 1000}, *rows, name=name)

    builds = (
        timed("slow", {"unit": "NPU", "time_us": 9000}),
        timed("on_cpu", {"unit": "CPU", "time_us": 2000}),
        timed("quick"),
    )
    async with explorer(*builds, tab="Profiles") as screen:
        assert re.search("✗ +2 on_cpu +problem", screen.text)
        await screen.press("$", *"5ms", "enter")
        assert "Within the limits: on_cpu, quick  1 ruled out" in screen.lines[0]
        assert [row[0] for row in screen.rows("Why not")[:3]] == ["on_cpu", "quick", "✗"]


async def test_a_build_without_the_figure_is_unsure_and_not_within_a_limit():
    builds = build("small", 20, 300), build("wide", 90, 300), profile_of({"macs": 1}, name="bare")
    async with explorer(*builds, tab="Profiles") as screen:
        await screen.press("$", *"64KiB", "enter")
        assert "Within the limits: small  1 unsure  1 ruled out" in screen.lines[0]
        assert re.search("bare .*may fit", screen.text)


async def test_builds_in_folders_go_by_the_folder_and_a_narrow_reason_names_the_winner():
    sizes = {"u55_performance": (73, 51), "u85_performance": (147, 55), "u55_size": (48, 60)}
    builds = [build(f"keywordnet (keywordnet_{one})", *size) for one, size in sizes.items()]
    async with explorer(*builds, tab="Profiles") as screen:
        assert "(" not in "".join(screen.body)
        assert re.search(r"○ \S*u85_performance .* \S*u55_performance wins", screen.text)


async def test_a_build_that_spills_into_dram_says_which_memory_is_over():
    folders = [field(f"memory/vela/mobilenet_{one}") for one in ("u55_size", "u85_size")]
    async with explorer(*folders, tab="Profiles") as screen:
        await screen.press("$", *"64KiB", "enter")
        assert re.search("u85_size .*147.0 KiB .*SRAM is 8.8 KiB over", screen.text)
        await screen.press("G", "enter")
        assert "SRAM 72.8 KiB" in screen.lines[0]
        assert screen.cursor_row[:5] == ["✗", "It", "does", "not", "fit"]


async def test_two_marked_builds_open_side_by_side():
    async with explorer(*yolos(), tab="Profiles") as screen:
        await screen.press("space", "j", "|")
        assert screen.lines[0].startswith(" A YOLOv5s  B DAMO-YOLO-S")


async def test_builds_without_times_show_ram_and_flash_against_a_budget():
    builds = build("small", 20, 300), build("wide", 90, 100), build("worse", 30, 400)
    async with explorer(*builds, tab="Profiles") as screen:
        assert "○ worse 30.0 KiB 400 KiB small is smaller in both" in screen.prose
        assert "Time" not in screen.text and "fps" not in screen.text
        await screen.press("$", *"64KiB", "enter")
        assert "RAM is 26 KiB over" in screen.prose and "Best trade-off: small" in screen.lines[0]


@pytest.mark.sweep
async def test_each_marked_build_of_a_mixed_list_has_its_reason():
    async with explorer(*demo_files(), tab="Profiles") as screen:
        assert re.search("✗ +2 EdgeDet-v2 +problem .* 2 layers on the CPU", screen.text)


async def test_the_choice_of_tune_is_not_beaten_and_what_misses_its_target_is_ruled_out():
    def tuned(name, time_us, cosine, **stated):
        profile = profile_of({"time_us": time_us}, name=name, outputs=(OutputCosine("y", cosine),))
        return replace(profile, stated=Stated(**stated))

    builds = (
        tuned("float", 10780, 1),
        tuned("large", 4350, 0.9909),
        tuned("small", 4310, 0.9907, is_best=True),
        tuned("static", 3370, 0.9834, missed_target="cosine under 0.99"),
    )
    async with explorer(*builds, tab="Profiles") as screen:
        assert "Best: small  1 ruled out" in screen.lines[0]
        assert "● small (best)" in screen.prose
        assert re.search("✗ static .* cosine under 0.99", screen.text)


async def test_a_cosine_that_differs_in_its_sixth_decimal_is_not_worth_twice_the_time():
    figures = {"slow": (10720, 1), "fast": (5780, 0.999985), "int8": (4190, 0.9902)}
    builds = [
        profile_of({"time_us": time_us}, name=name, outputs=(OutputCosine("y", cosine),))
        for name, (time_us, cosine) in figures.items()
    ]
    async with explorer(*builds, tab="Profiles") as screen:
        assert "Worth their time: int8, fast" in screen.lines[0]
        assert re.search("○ slow .* fast is faster", screen.text)


async def test_a_large_flash_does_not_put_the_ram_in_mib():
    builds = build("small", 7, 20_000), build("wide", 90, 100), build("worse", 30, 30_000)
    async with explorer(*builds, tab="Profiles") as screen:
        assert "small 7.0 KiB 19.53 MiB" in screen.prose


async def test_a_ruined_output_is_no_best_trade_off_in_size():
    ruined = build("tiny", 1, 1, outputs=(OutputCosine("out", 0.47),))
    async with explorer(build("a", 20, 300), build("b", 90, 100), ruined, tab="Profiles") as screen:
        assert "Best trade-offs: a, b" in screen.lines[0]
        assert "its cosine is 0.4700" in screen.prose


async def test_a_build_whose_layers_collapse_does_not_beat_the_one_that_mends_it():
    names = "resnet18_rk3566_int8", "resnet18_rk3566_hybrid", "yolov10s_rk3588_cut"
    async with explorer(*(field(f"builds/{one}.log") for one in names), tab="Profiles") as screen:
        assert re.search("✗ resnet18_rk3566_int8 .* its accuracy collapses", screen.text)
        assert "● resnet18_rk3566_hybrid" in screen.text


async def test_a_build_that_lacks_a_figure_is_not_weighed_and_says_which():
    builds = build("a", 20, 300), build("b", 90, 100), build("c", 30, 400)
    bare = profile_of({"macs": 1}, name="bare", flash={"weights": 1024})
    async with explorer(*builds, bare, tab="Profiles") as screen:
        assert re.search("bare .* no figure for RAM", screen.text)


async def test_a_filter_brings_its_column_in():
    async with explorer(f"{SAMPLES}/rknn_detectors_perf.txt::2") as screen:
        await screen.press("2")
        assert "Traffic" not in screen.text
        await screen.press("/", *"traffic>1MiB", "enter")
        assert "Traffic" in screen.body[0]


async def test_a_long_list_works_out_findings_as_they_are_needed():
    def timed(number):
        rows = {"unit": "NPU", "time_us": 10 + number}, {"unit": "CPU", "time_us": 90}
        return profile_of(*rows[: 1 + (number == 39)], name=f"model{number}")

    async with explorer(*map(timed, range(40)), tab="Profiles") as screen:
        await screen.press("/", *"problem", "enter")
        assert "1 of 40 builds" in screen.status and "model39" in screen.cursor_row


async def test_cycles_that_leave_out_the_cpu_are_not_weighed():
    def on_npu(name, cycles, ram_kib, flash_kib):
        rows = {"unit": "NPU", "cycles": cycles}, {"unit": "CPU"}
        sizes = {"ram": {"activations": ram_kib << 10}, "flash": {"weights": flash_kib << 10}}
        return profile_of(*rows, name=name, **sizes)

    builds = on_npu("a", 10, 20, 300), on_npu("b", 20, 90, 100), on_npu("c", 30, 30, 400)
    async with explorer(*builds, tab="Profiles") as screen:
        assert "Size against RAM" in screen.text and "faster" not in screen.text

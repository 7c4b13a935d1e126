"""Chips by name and from a file, and the one verdict on them."""

from dataclasses import replace

import pytest

from edgetui.analysis import Budgets, check, findings, ranked_layers, with_chip
from edgetui.analysis.fit import fit_of
from edgetui.analysis.memory import live_ram, ram_account
from edgetui.analysis.peak import clock_hz, peak_pct
from edgetui.analysis.plans import plan_fit
from edgetui.model import InputError, UsageError
from edgetui.model.chip import Bank, Chip
from edgetui.parsers import find_chip, load
from edgetui.parsers.chips import chip_of_device, shipped_chips
from support import BUILDS, MADE, SAMPLE_FILES, SAMPLES, corpus, load_text, profile_of
from support.command import output, run

KIB = 1024
BRANCHNET, LEAFSPOT = SAMPLES / "branchnet.tflite", SAMPLES / "st_leafspot_h7_c_info.json"
USER_IO = MADE / "st_n6_user_io_float_output_c_info.json"
RKNN = SAMPLES / "rknn_detectors_perf.txt"


def wren(*bank_kib, **fields):
    banks = tuple(Bank(f"sram{n}", size * KIB) for n, size in enumerate(bank_kib, 1))
    return Chip("wren", "cmsis-nn", banks, **fields)


def fit(path, chip):
    return fit_of(with_chip(load(path)[0], chip))


@pytest.mark.parametrize(
    ("word", "name", "ram_kib", "flash_kib"),
    [
        ("STM32F411CEU6", "STM32F411xE", 128, 512),
        ("stm32f411ccu6", "STM32F411xC", 128, 256),
        ("STM32F401CCU6", "STM32F401xC", 64, 256),
        ("STM32F405RGT6", "STM32F405xG", 192, 1024),
        ("STM32H743xx", "STM32H743", 992, 2048),
        ("nrf52840", "nRF52840", 256, 1024),
    ],
)
def test_a_part_number_finds_its_size(word, name, ram_kib, flash_kib):
    chip = find_chip(word)
    assert (chip.name, chip.ram_bytes, chip.flash_bytes) == (name, ram_kib * KIB, flash_kib * KIB)


@pytest.mark.parametrize(
    ("word", "near"), [("stm32f4", "STM32F411"), ("stm32f412", "STM32F411"), ("esp32", "ESP32-S3")]
)
def test_a_near_miss_lists_the_nearest(word, near):
    with pytest.raises(UsageError, match=near):
        find_chip(word)


@pytest.mark.parametrize(
    ("device", "name"),
    [
        ("STM32F446 @180/180MHz", "STM32F446"),
        ("STM32N6xx @800/400MHz", "STM32N6"),
        ("Ethos_U55_128", "Ethos-U55-128"),
        ("stm32h7", None),
        ("STM32N655", None),
        ("STM32H743/53/50xx and STM32H745/55/47/57xx @480/240MHz", None),
    ],
)
def test_a_report_names_one_chip_or_none(device, name):
    assert getattr(chip_of_device(device), "name", None) == name


def test_each_shipped_chip_has_its_sources_and_prints_as_a_file_that_reads_the_same(tmp_path):
    for chip in shipped_chips():
        figures = {"ram": chip.banks, "flash": chip.flash_bytes, "clock": chip.clock_hz}
        assert {key for key, value in figures.items() if value} <= dict(chip.sources).keys()
        (tmp_path / "copy.toml").write_text(run("chips", chip.name).out)
        copy = find_chip(str(tmp_path / "copy.toml"))
        assert copy == replace(chip, is_shipped=False, smaller_parts=())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("flash = 2", "flash needs a unit"),
        ('flash = "2"', "flash needs a unit"),
        ('flsh = "2MiB"', "flsh is no key of a chip; did you mean flash"),
        ('[ram]\nsram = "lots"', 'ram.sram: "lots" is not'),
        ('ram = "64KiB"', "ram must be a table"),
        ('[ram]\nsram = "64KiB"\nflash = "1MiB"', "flash stands under"),
        ('kernels = "cmsis"\nflash = "1MiB"', "must be one of reference"),
        ('reserve = "1MiB"\n[ram]\nsram = "64KiB"', "reserve must be less"),
        ("[npu]\ncores = 0", "npu.cores must be a whole number"),
        ('name = "wren"', "has none of"),
        ("name = wren", "is not TOML"),
    ],
)
def test_a_bad_file_names_the_key_and_the_cause(tmp_path, text, cause):
    (tmp_path / "wren.toml").write_text(text)
    with pytest.raises(InputError, match=r"wren\.toml") as error:
        find_chip(str(tmp_path / "wren.toml"))
    assert cause in str(error.value)


def test_a_budget_file_takes_a_chip_beside_it(tmp_path):
    (tmp_path / "wren.toml").write_text('kernels = "cmsis-nn"\n[ram]\nsram = "32KiB"\n')
    (tmp_path / "budgets.toml").write_text('[budgets."*"]\nchip = "wren.toml"\n')
    assert run("check", BRANCHNET, "--config", tmp_path / "budgets.toml").code == 1


@pytest.mark.parametrize(
    ("path", "chip", "fits"),
    [
        (BRANCHNET, wren(48), True),
        (BRANCHNET, wren(32, 32), False),
        (BRANCHNET, wren(48, reserve_bytes=16 * KIB), False),
        (BRANCHNET, wren(48, 16, reserve_bytes=16 * KIB), True),
        (BRANCHNET, wren(48, flash_bytes=6 * KIB), False),
        (BRANCHNET, wren(48, flash_bytes=32 * KIB), None),
        # 140,016 B of activations, and 14,964 B of runtime that can lie elsewhere.
        (LEAFSPOT, wren(140, 16), True),
        (LEAFSPOT, wren(128, 128), False),
        (LEAFSPOT, wren(140), False),
    ],
)
def test_ram_banks_and_flash_are_judged_together(path, chip, fits):
    assert fit(path, chip).fits is fits


def test_a_name_without_its_size_passes_only_what_fits_every_part():
    profile = profile_of({}, ram={"activations": KIB}, flash={"weights": 300 * KIB})
    found = [fit_of(with_chip(profile, find_chip(f"stm32f411{end}"))) for end in ("", "ce", "cc")]
    assert [one.fits for one in found] == [None, True, False]
    assert "STM32F411xC" in found[0].sentence


@pytest.mark.sweep
def test_check_the_plan_and_the_summary_agree_on_every_sample():
    chips = [find_chip(name) for name in ("stm32f411", "stm32h743zi", "esp32s3", "stm32n6")]
    seen = set()
    for profile in (one for one in load(*SAMPLE_FILES) + load(BRANCHNET) if one.ram):
        for chip in chips:
            statuses = {one.status for one in check(profile, Budgets(chip=chip))}
            fits = False if "fail" in statuses else (statuses == {"pass"} or None)
            on_chip = with_chip(profile, chip)
            assert fit_of(on_chip).fits is plan_fit(on_chip).fits is fits, (profile.name, chip.name)
            seen.add(fits)
    assert seen == {True, False, None}


def test_a_build_for_another_vendor_does_not_run():
    assert "build is for stm32h7" in fit(LEAFSPOT, find_chip("esp32s3")).sentence
    assert fit(USER_IO, find_chip("stm32h743")).fits is False


def test_a_chip_without_memories_is_no_pass_alone():
    assert run("check", f"{RKNN}::1", "--chip", "rk3588").code == 2
    assert run("check", f"{RKNN}::1", "--chip", "rk3588", "--max-latency", "1s").code == 0


def test_the_chip_that_a_report_names_is_used():
    (profile,) = output("summary", USER_IO)["profiles"]
    assert (profile["chip"]["name"], profile["chip"]["fits"]) == ("STM32N6", True)
    (spilled,) = load(SAMPLES / "st_trailseg_n6_c_info.json")
    assert fit_of(spilled).fits is False and "off the chip" in fit_of(spilled).sentence


def test_chips_lists_those_that_a_model_fits():
    listed = {one["name"]: one["fits"] for one in output("chips", LEAFSPOT)["chips"]}
    assert (listed["STM32F411"], listed["STM32F767"]) == (False, True) and "RP2040" not in listed


def test_the_applications_buffers_are_neither_holes_nor_a_second_peak():
    (profile,) = load(USER_IO)
    parts = {"activations": 40_000, "inputs and outputs": 50_000, "runtime": 1000}
    assert ram_account(profile) == parts and max(live_ram(profile)) == 40_000


def test_the_change_that_is_enough_comes_first():
    (change,) = output("plan", "fit", USER_IO, "--ram", "70000B")["changes"]
    assert (change["kind"], change["saved_bytes"], change["is_enough"]) == ("int8-io", 30_000, True)


@pytest.mark.parametrize(
    ("path", "flag", "tight", "ample"),
    [
        (MADE / "st_runtime_not_sized_c_info.json", "--max-flash", "64KiB", "128KiB"),
        (MADE / "st_runtime_not_sized_c_info.json", "--max-ram", "49KiB", "64KiB"),
        (BRANCHNET, "--max-flash", "8KiB", "128KiB"),
        (BUILDS / "performance" / "console.txt", "--max-ram", "39808B", "48KiB"),
    ],
)
def test_a_total_without_the_runtime_says_so_and_needs_room(path, flag, tight, ample):
    results = [run("check", path, flag, size) for size in (tight, ample)]
    assert [one.code for one in results] == [2, 0]
    assert all("without the runtime" in one.words for one in results)


def test_float_islands_are_named_by_their_cause():
    steps = (
        ("Conv", "NPU"),
        ("DequantizeLinear", "CPU"),
        ("PRelu", "CPU"),
        ("QuantizeLinear", "CPU"),
    )
    rows = [{"op": op, "unit": unit} for op, unit in steps * 3]
    (finding,) = findings(profile_of(*rows))
    assert "The cause is 3 PRelu, in 3 float islands with 6 conversions" in finding.message


def test_a_float_model_is_told_what_int8_gives_and_a_spill_names_its_buffer():
    (profile,) = load(corpus("st/cpu_only_multipool_split_weights_c_info.json"))
    messages = {one.id: one.message for one in findings(profile)}
    assert "1,568 KiB in float32, and no bank" in messages["external-memory"]
    assert "13,615,366 B to about 3,420,064 B" in messages["float-model"]


def test_cycles_show_as_time_at_the_chips_clock():
    profile = with_chip(profile_of({"cycles": 500, "unit": "CPU"}), find_chip("stm32f411"))
    assert ranked_layers(profile)["cycles_us"].to_list() == [5]


def test_the_share_of_the_peak_is_of_all_cores_at_the_reports_clock():
    profile = load(RKNN)[0]
    share = 100 * profile.total("macs") / (profile.total("time_us") * 3 * 1024 * 1000)
    assert clock_hz(profile) == 1e9 and peak_pct(profile) == pytest.approx(share, abs=0.01)
    assert "low-clock" not in {one.id for one in findings(profile)}


def test_a_low_clock_is_a_finding_with_the_way_to_raise_it():
    (printed,) = load(MADE / "rknn_frequency_title_unknown.txt")
    assert clock_hz(printed) == 900e6
    (profile,) = load(f"{corpus('rknn/six_yolos_pasted.txt')}::YOLOv8s")
    (slow,) = (f for f in findings(with_chip(profile, find_chip("rk3588"))) if f.id == "low-clock")
    assert "800 MHz" in slow.message and "fdab0000.npu" in slow.advice


def test_a_clock_that_the_runtime_only_assumed_is_not_the_reports():
    text = RKNN.read_text() + "W RKNN: Failed to get NPU freq, take 1000MHz as default NPU freq\n"
    assert load_text(text)[-1].stated.core_macs_per_s is None

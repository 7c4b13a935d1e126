"""ST Edge AI: the text reports."""

import re

import pytest

from edgetui.model import NoLayersError
from support import layer, load_one, load_text
from support.damage import HARMLESS
from support.st import C_LAYERS, HEAD, RUN, TIMES, VALIDATE, column, n6_validate

EPOCH_FORMS = {
    "plain": "epoch ID   HW/SW/EC Operation (SW only)\nepoch 1   EC\nepoch 2   EC\n"
    "epoch 3   -SW-   (   Softmax   )\nepoch 4   ??\n",
    "bordered": "| epoch_1 | HW | |\n| epoch_2 | HW | |\n| epoch_3 | SW | Softmax |\n"
    "| epoch_4 | Hybrid | |\n",
    "ranges": "| epochs 1 -> 2 | EC | |\n| epoch 3 | SW | Softmax |\n| epoch 4 | SW/HW | |\n",
}
BANKS = """\
\tramA  [0x34200000 - 0x34270000]:  12.500 kB /  448.000 kB  ( 2.79 % used) -- weights:  0  B (  0.00 % used)  activations:  12.500 kB
\tnone  [0x34000000 - 0x34000000]:  0  B /  0  B  ( 0.00 % used) -- weights:  0  B (  0.00 % used)  activations:  0  B
\toctoFlash  [0x71000000 - 0x72000000]:  1.001 MB /  16.000 MB  ( 6.25 % used) -- weights:  1.001 MB ( 6.25 % used)  activations:  0  B
\toctoFlash  [0x71000000 - 0x72000000]: 0x71000000-0x71100400
"""


class TestTextReports:
    def test_validate_on_target(self):
        profile = load_one(VALIDATE)
        assert profile.layers.select(
            "name", "op", "macs", "weight_bytes", "time_us", "cycles"
        ).rows() == [
            ("conv", "Conv2D", 900, 40, 1200, 120004),
            ("fc", "Dense", 80, 48, 300, 30001),
            ("prob", "Nonlinearity", 20, 0, 29, 2940),
        ]
        conv = layer(profile, "conv")
        assert (conv["input_shapes"], conv["scratch_bytes"]) == ("(1,8,8,1)", 16)
        assert (profile.name, profile.latency_us, profile.runs) == ("tiny", 1530, 8)
        assert profile.ram == {"activations": 112, "inputs and outputs": 68}
        assert (profile.facts["device"], profile.warnings) == ("STM32X1 @100/100MHz", ())

    def test_generate_runs_nothing_whatever_its_options(self):
        head = re.sub(r"(Parameters +: )\w+", r"\1generate --mode target", HEAD)
        assert not any("board's times" in text for text in load_one(head + C_LAYERS).warnings)

    def test_a_run_on_the_pc_gives_no_times(self):
        profile = load_one(VALIDATE.replace("TARGET", "HOST"))
        assert (profile.latency_us, profile.has("time_us"), profile.warnings) == (None, False, ())
        assert (profile.facts["host_duration_us"], profile.facts["device"]) == (1530, "stm32x")

    def test_the_runtime_library_counts_where_it_is_sized(self):
        profile = load_one(HEAD + C_LAYERS + " RT total    9,000   99.5%    1,200   87.0%\n")
        assert (sum(profile.flash.values()), sum(profile.ram.values())) == (9048, 1380)

    def test_output_cosines_are_read_by_their_header(self):
        table = "Output  acc  cos  l2r  tensor\nc-model #1  9%  0.1  0.3  'p'\nX-cross #1  n.a.  0.75  0.2  'p', 8 x\n"
        output = load_one(VALIDATE + table).outputs[-1]
        assert (output.name, output.cosine) == ("p", 0.75)

    def test_unknown_columns_and_foreign_lines_do_no_harm(self):
        text = VALIDATE.replace("cumul", "cumul  peak heap").replace("%  [", "%  12  [")
        text = text.replace("1      fc", "3 new devices found on this bus\n1      fc")
        profile = load_one(text.replace("   1       3", "2 retries on the port\n   1       3"))
        assert (column(profile, "cycles"), profile.warnings) == ([120004, 30001, 2940], ())

    @pytest.mark.parametrize(
        ("text", "layers", "said"),
        [
            (VALIDATE.partition("1      fc")[0], 1, "cut off"),
            (VALIDATE.partition("   2       4")[0], 3, "cut off"),
            (HEAD + C_LAYERS + RUN.partition("  nb")[0], 3, "ends before the board's times"),
            (VALIDATE.replace("0.300", "0.3?0"), 3, "line 29: a row cannot be read"),
            (VALIDATE.replace("0.300", "0.900"), 3, "add up to 2,129 us"),
            (VALIDATE.replace("900 ", "800 "), 3, "add up to 900 MACs"),
            (VALIDATE.replace("1       3", "1       7"), 3, "not those of the listed C layers"),
            ("Total number of epochs: 9 of which\n" + EPOCH_FORMS["plain"], 4, "cut off"),
            (EPOCH_FORMS["plain"].replace("epoch 2   EC\n", ""), 3, "numbers jump"),
            (EPOCH_FORMS["ranges"].replace("-> 2", "-> 900000"), 2, "line 1: a row cannot be read"),
        ],
        ids=range(10),
    )
    def test_nothing_is_lost_silently(self, text, layers, said):
        profile = load_one(text)
        assert profile.layers.height == layers
        assert said in profile.warnings[0]

    def test_each_report_in_a_text_is_a_profile(self):
        profiles = load_text(HEAD + C_LAYERS + VALIDATE.replace("tiny", "other"))
        assert [(p.name, p.latency_us) for p in profiles] == [("tiny", None), ("other", 1530)]

    def test_repeated_time_tables_are_runs(self):
        profile = load_one(TIMES + TIMES.replace("1.200", "1.400").replace("1.530", "1.730"))
        assert (profile.runs, column(profile, "time_us")) == (2, [1300, 300, 29])

    @pytest.mark.parametrize("damage", HARMLESS)
    @pytest.mark.parametrize("form", EPOCH_FORMS)
    @pytest.mark.sweep
    def test_epochs_details(self, form, damage):
        text = f"{BANKS}Epochs details\nTotal number of epochs    4\n{EPOCH_FORMS[form]}"
        profile = load_one(HARMLESS[damage](text))
        assert profile.layers.select("epoch", "op", "unit", "fallback").rows() == [
            (1, None, "NPU", False),
            (2, None, "NPU", False),
            (3, "Softmax", "CPU", True),
            (4, None, "NPU+CPU", False),
        ]
        assert (profile.ram, profile.flash) == ({"activations": 12800}, {"weights": 1049600})
        assert [(p.name, p.capacity_bytes) for p in profile.pools] == [
            ("ramA", 458752),
            ("octoFlash", 2**24),
        ]
        assert profile.warnings == ()

    def test_n6_times(self):
        profile = load_one(n6_validate(2, 3))
        assert profile.layers.select("epoch", "time_us", "cycles", "hw_cycles", "unit").rows() == [
            (2, 200, 3005, 2000, None),
            (3, 300, 4005, 3000, None),
        ]

    def test_n6_times_take_their_placement_from_the_report(self):
        assert column(load_one(n6_validate(1, kind="epoch (SW)")), "fallback") == [True]
        profile = load_one(n6_validate(1, 3, head=EPOCH_FORMS["plain"]))
        assert profile.layers.select("op", "unit").rows() == [(None, "NPU"), ("Softmax", "CPU")]

    @pytest.mark.parametrize(
        ("text", "said"),
        [
            ('{"report_version": 1.1, "ram_size": 5, "layers": []}', "report.json"),
            ('{"json_schema_version": "2.0", "environment": {"network_signature": ""}}', "neither"),
            (HEAD, "stedgeai validate --mode target"),
        ],
        ids=range(3),
    )
    def test_files_without_layers_are_named(self, text, said):
        with pytest.raises(NoLayersError, match=said):
            load_text(text)

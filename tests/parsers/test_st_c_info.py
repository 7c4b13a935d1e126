"""ST Edge AI: c_info.json."""

import json

import pytest

from edgetui.model import InputError, Pool
from support import layer, load_text
from support.st import (
    BANK_A,
    BANK_B,
    HYPER,
    OCTO,
    column,
    cortex_m,
    neural_art,
    one,
    pool,
    times_only,
)


def buffers(profile, *names):
    return profile.buffers.select(names).rows()


class TestCortexM:
    def test_layers(self):
        profile = one(cortex_m())
        assert (profile.name, profile.warnings) == ("tiny", ())
        assert column(profile, "op_family") == ["conv", "matmul", "softmax"]
        assert column(profile, "macs") == [900, 80, 20]
        assert column(profile, "epoch") == [4, 7, 9]
        assert column(profile, "weight_bytes") == [40, 48, 0]
        assert not any(column(profile, "fallback"))
        conv = layer(profile, "conv")
        assert (conv["kernel"], conv["input_shapes"], conv["dtype"]) == ("fwd_conv", "(64)", "int8")
        assert layer(profile, "fc")["attributes"] == "num_units=4"

    def test_buffers(self):
        assert buffers(
            one(cortex_m()), "kind", "first_epoch", "last_epoch", "producer", "consumers"
        ) == [
            ("input", 2, 5, None, [1]),
            ("scratch", 3, 6, 1, [1]),
            ("activation", 4, 8, 1, [2]),
            ("activation", 7, 10, 2, [3]),
            ("output", 9, 11, 3, []),
            ("weight", 0, 11, None, [1, 2]),
            ("weight", 0, 11, None, [2]),
        ]

    def test_shared_weights_count_once(self):
        profile = one(cortex_m())
        assert (profile.flash, profile.ram) == (
            {"weights": 48, "runtime": 700},
            {"activations": 112},
        )
        assert profile.pools == (Pool("arena", "ram", 112), Pool("weights_array", "flash", 48))

    def test_split_weights_are_one_pool(self):
        root = cortex_m()
        root["memory_pools"][1:] = [
            pool(1, "w", 40, address="g_w", rights="ACC_READ"),
            pool(2, "b", 8, address="g_b", rights="ACC_READ"),
        ]
        root["buffers"][-1] |= {"mpool_id": 2, "offset_start": 0}
        profile = one(root)
        assert profile.pools[1:] == (Pool("weights", "flash", 48),)
        assert buffers(profile, "pool", "offset_bytes")[-2:] == [("weights", 0), ("weights", 40)]

    def test_an_input_of_the_application_needs_no_pool(self):
        root = cortex_m()
        root["buffers"][0]["mpool_id"] = -1
        root["memory_footprint"]["io"] = [64, 0]
        profile = one(root)
        assert (profile.warnings, sum(profile.ram.values())) == ((), 176)

    @pytest.mark.parametrize(
        ("damage", "lost", "said"),
        [
            ({"mpool_id": 42}, "pool", "unknown pool"),
            ({"epochs": {"start": 4, "end": 3}}, "first_epoch", "end before they start"),
            ({"size_bytes": "big"}, "size_bytes", "valid size"),
            ({"offset_start": -8}, "offset_bytes", "valid offset"),
        ],
    )
    def test_a_bad_buffer_is_listed_with_a_warning(self, damage, lost, said):
        root = cortex_m()
        root["buffers"][2] |= damage
        profile = one(root)
        assert profile.buffers[lost][2] is None
        (warning,) = profile.warnings
        assert said in warning and "b12" in warning

    def test_a_missing_buffer_gives_a_warning(self):
        root = cortex_m()
        del root["buffers"][1]
        assert one(root).warnings == ("layers use buffers that the file lacks: conv",)

    def test_a_cut_off_file_names_the_position(self):
        with pytest.raises(InputError, match="cut off at line"):
            load_text(json.dumps(cortex_m(), indent=1)[:900])


class TestNeuralArt:
    @pytest.mark.parametrize("spelling", [(), ("type", "")], ids=["core 2", "core 3"])
    def test_epochs(self, spelling):
        profile = one(neural_art(*spelling))
        assert column(profile, "epoch") == [1, 2, 3, 4]
        assert column(profile, "op") == ["Transpose", "Conv", "PRelu", "DequantizeLinear"]
        assert column(profile, "unit") == ["NPU", "NPU", "CPU", "NPU+CPU"]
        assert column(profile, "fallback") == [False, False, True, False]
        assert column(profile, "cycles") == [0, 500, None, 30]
        assert column(profile, "max_cycles") == [0, 500, 70, 30]
        assert "cycles" in profile.traits.estimates and not profile.has("macs")
        conv = layer(profile, "epoch_2")
        assert (conv["operators"], conv["main_node"]) == ("Sub, Conv, Mul", "Conv_2")
        assert (conv["traffic_bytes"], conv["off_chip_traffic_bytes"]) == (277, 77)

    def test_pools_are_physical(self):
        assert one(neural_art()).pools == (
            Pool("bankB", "ram", 126, 1024, True, BANK_B),
            Pool("bankA", "ram", 1024, 1024, True, BANK_A),
            Pool("hyperRAM", "ram", 5000, 8192, False, HYPER),
            Pool("octoFlash", "flash", 77, 8192, False, OCTO),
            Pool("_user_io_input_0", "io", 300),
        )

    def test_a_virtual_pools_buffer_is_listed_where_it_starts(self):
        assert buffers(one(neural_art()), "pool", "offset_bytes", "producer", "consumers")[:4] == [
            ("_user_io_input_0", 0, None, [2]),
            ("bankA", 900, 2, [3]),
            ("hyperRAM", 0, 3, [4]),
            ("bankB", 76, 4, []),
        ]

    @pytest.mark.parametrize(
        "footprint",
        [None, {"activations": 6450, "io": [300, 0]}, {"activations": 6150, "io": [300, 0]}],
        ids=["workspace copy", "core 2.0", "core 2.1"],
    )
    def test_user_io_counts_once(self, footprint):
        profile = one(neural_art() | {"memory_footprint": footprint})
        assert profile.ram == {"activations": 6150, "inputs and outputs": 300}
        assert profile.flash == {"weights": 77}

    def test_times_without_a_graph(self):
        profile = one(times_only(2))
        assert profile.layers.select("time_us", "cycles", "hw_cycles", "sw_cycles").rows() == [
            (100, 80, 70, 10),
            (200, 160, 140, 20),
        ]
        assert [output.cosine for output in profile.outputs] == [0.5]

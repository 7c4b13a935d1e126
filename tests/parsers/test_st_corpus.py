"""ST Edge AI: the known figures of real files."""

import pytest

from edgetui.parsers import load
from support import corpus


class TestRealFiles:
    def test_the_f4_memory_plan(self):
        (profile,) = load(corpus("st/stm32f4_c_info.json"))
        rows = profile.buffers.filter(pool="heap_overlay_pool").to_dicts()
        live = {}
        for name, tick in profile.layers.select("name", "epoch").rows():
            held = (b for b in rows if b["first_epoch"] <= tick <= b["last_epoch"])
            live[name] = len({b["offset_bytes"] + n for b in held for n in range(b["size_bytes"])})
        assert [name for name in live if live[name] >= 35008] == ["conv2d_8", "conv2d_13"]
        assert (max(live.values()), sum(size >= 32768 for size in live.values())) == (35008, 14)
        assert (profile.buffers.height, profile.pools[0].used_bytes) == (81, 37120)
        assert (sum(profile.flash.values()), sum(profile.ram.values())) == (59596, 48356)

    @pytest.mark.parametrize(
        ("name", "layers", "fallbacks", "ram_bytes"),
        [
            ("cpu_only_multipool_split_weights_c_info.json", 98, 0, 2012940),
            ("n6_core20_user_io_pools_c_info.json", 67, 9, 1416465),
            ("n6_core3_mobilenet_no_x_c_info.json", 56, 1, 245760),
            ("n6_virtual_pool_hyperram_113sw_c_info.json", 165, 112, 4116480),
            ("n6_validate_times_no_graph_c_info.json", 4, 0, 0),
            ("n6_validate_target_report.txt", 4, 0, 1323008),
            ("cortexm_validate_target_report.txt", 7, 0, 7599),
        ],
    )
    def test_totals(self, name, layers, fallbacks, ram_bytes):
        (profile,) = load(corpus(f"st/{name}"))
        assert (profile.layers.height, profile.total("fallback")) == (layers, fallbacks)
        assert (sum(profile.ram.values()), profile.warnings) == (ram_bytes, ())

    @pytest.mark.parametrize(
        ("stem", "step", "names"),
        [
            (
                "cortexm_f4_resnet",
                "analyze",
                ["op", "m_id", "macs", "weight_bytes", "scratch_bytes"],
            ),
            ("n6_ec_hybrid_centerface", "generate", ["epoch", "mapping", "unit", "fallback"]),
        ],
    )
    def test_json_and_text_of_one_build_agree(self, stem, step, names):
        graph, report = load(
            corpus(f"st/{stem}_c_info.json"), corpus(f"st/{stem}_{step}_report.txt")
        )
        assert graph.layers.select("name", *names).equals(report.layers.select("name", *names))
        assert graph.ram == report.ram

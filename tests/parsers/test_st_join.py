"""ST Edge AI: a c_info.json joined with the times of a run."""

import io
import json

import pytest

from edgetui.parsers import load
from support import SAMPLES, layer
from support.st import (
    TIMES,
    VALIDATE,
    column,
    cortex_m,
    n6_validate,
    neural_art,
    one,
    times_only,
)


def together(*parts):
    texts = (part if isinstance(part, str) else json.dumps(part) for part in parts)
    return load(*map(io.StringIO, texts))


class TestJoin:
    @pytest.mark.parametrize("order", [1, -1])
    @pytest.mark.parametrize("report", [VALIDATE, TIMES], ids=["whole", "table only"])
    def test_cortex_m(self, report, order):
        (profile,) = together(*[cortex_m(), report][::order])
        assert column(profile, "time_us") == [1200, 300, 29]
        assert column(profile, "kernel") == ["fwd_conv", None, None]
        assert profile.buffers.equals(one(cortex_m()).buffers)

    @pytest.mark.parametrize(
        "report",
        [
            VALIDATE.replace("0xab", "0xac"),
            VALIDATE.replace("v2.2.0", "v2.1.0"),
            VALIDATE.replace("900 ", "890 ").replace("80 ", "90 "),
            VALIDATE.replace("Nonlinearity", "Conversion"),
            VALIDATE.replace("112 B (112", "120 B (120"),
            VALIDATE.replace("TARGET", "HOST"),
            TIMES.replace("Dense", "Pool"),
            TIMES.replace("1       3", "1       2"),
            TIMES.partition("   2 ")[0],
            n6_validate(1, 2, 3),
            times_only(3),
        ],
        ids=range(11),
    )
    def test_another_build_stays_apart(self, report):
        graph, _ = together(cortex_m(), report)
        assert not graph.has("time_us")

    @pytest.mark.parametrize("order", [1, -1])
    @pytest.mark.parametrize(
        ("run", "times"),
        [
            (n6_validate(2, 3, 4), [None, 200, 300, 400]),
            (times_only(3), [None, 100, 200, 300]),
            (times_only(4), [100, 200, 300, 400]),
        ],
        ids=["report", "working epochs", "all epochs"],
    )
    def test_n6(self, run, times, order):
        (profile,) = together(*[neural_art(), run][::order])
        assert column(profile, "time_us") == times
        assert column(profile, "fallback") == [False, False, True, False]
        assert column(profile, "max_cycles") == [0, 500, 70, 30]
        assert layer(profile, "epoch_3")["cycles"] in (4005, 160, 240)
        assert "cycles" not in profile.traits.estimates and profile.pools

    @pytest.mark.parametrize(
        "run",
        [
            n6_validate(2, 3),
            n6_validate(2, 3, 4, 5),
            n6_validate(2, 3, 4, 4),
            n6_validate(2, 3, 4, kind="epoch (SW)"),
            n6_validate(2, 3, 4, head=""),
            n6_validate(2, 3, 4, head="Model name - other\n"),
            n6_validate(
                2, 3, 4, head="Parameters : --st-neural-art slow@npu.json\nModel name - tiny\n"
            ),
            times_only(2),
            times_only(4, signature="0x52"),
        ],
        ids=range(9),
    )
    def test_n6_times_that_may_not_be_one_epochs_stay_apart(self, run):
        graph, _ = together(neural_art(), run)
        assert not graph.has("time_us")

    def test_the_samples_join(self):
        (profile,) = load(*SAMPLES.glob("st_leafspot_*"))
        assert profile.total("time_us") == pytest.approx(profile.latency_us, abs=20)
        assert profile.buffers is not None

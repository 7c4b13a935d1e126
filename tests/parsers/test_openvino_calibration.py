import pytest

from edgetui.model import NoLayersError, Trial
from support import SAMPLES, corpus, layer, load_text

LOG = """\
$ calibrate.py --threshold 0.5
Collecting original network statistics for nets/tiny.xml...
Original network accuracy: 71.5000%, latency: 0.1000 ms
Original network performance counters:
name layer_type exet_type status real_time, us
out_c Output unknown_FP32 NOT_RUN 0
c_nChw8c_nchw_out_c Reorder jit_uni_FP32 EXECUTED 70
c Convolution jit_avx2_FP32 EXECUTED 90
c_out_1_nchw_nChw8c_r Reorder jit_uni_FP32 EXECUTED 10
r ReLU undef NOT_RUN 0
out_r Output unknown_FP32 NOT_RUN 0
Validate INT8 accuracy, threshold for activation statistics: 100.0%
INT8 accuracy is 69.0000%, latency: 0.0700 ms
Validate INT8 accuracy, threshold for activation statistics: 99.5%
INT8 accuracy is 70.2500%, latency: 0.0600 ms
Best INT8 accuracy is 70.2500%, latency: 0.0600 ms for threshold 99.5%
INT8 performance counters:
name layer_type exet_type status real_time, us
c Convolution jit_avx2_I8 EXECUTED 55
r_nhwc_nchw_out_r Reorder jit_uni_FP32 EXECUTED 5
out_r Output unknown_FP32 NOT_RUN 0
Layer accuracy drop:
c: 0.4000%
Returning of 'c' to original precision, start validation
Achieved: original network accuracy: 71.5000% (latency: 0.1 ms) VS INT8 accuracy: 71.4000% (latency 0.0900 ms), accuracy drop 0.1399%
"""


@pytest.mark.parametrize("newline", ["\n", " "])
def test_it_reads_with_and_without_newlines(newline):
    fp32, int8 = load_text(LOG.replace("\n", newline))
    assert [(p.name, p.latency_us, p.warnings) for p in (fp32, int8)] == [
        ("FP32", 100, ()),
        ("INT8", 60, ()),
    ]
    assert fp32.layers["role"].to_list() == ["tap", "tap", "compute", "compute", "skipped", "tap"]
    assert int8.layers["role"].to_list() == ["compute", "compute", "skipped"]
    assert int8.layers["accuracy_drop_pct"].to_list() == [0.4, None, None]
    assert (fp32.traits.sum_is_latency, int8.traits.sum_is_latency) == (False, True)
    assert not int8.traits.run_order
    assert int8.facts == {"model": "tiny", "target_drop_pct": 0.5}
    assert fp32.tuning is None
    assert int8.tuning.trials == (
        Trial("threshold", "100.0%", 69, 70),
        Trial("threshold", "99.5%", 70.25, 60, best=True),
        Trial("rollback", "c", 71.4, 90),
    )
    tuning = int8.tuning
    assert (tuning.baseline_metric, tuning.lower_is_better, tuning.target_met) == (
        71.5,
        False,
        True,
    )


def test_a_cut_off_log_warns_and_has_no_verdict():
    _, int8 = load_text(LOG.partition("r_nhwc")[0])
    assert (int8.partial, int8.tuning.target_met) == (True, None)
    assert int8.warnings[0].startswith("line 19: the table seems cut off")


def test_the_direction_is_unknown_without_a_best_trial():
    (fp32,) = load_text(LOG.partition("Best")[0])
    assert (len(fp32.tuning.trials), fp32.tuning.lower_is_better) == (2, None)


def test_rows_before_the_first_header_are_a_partial_table():
    first, _ = load_text(LOG[LOG.index("c Convolution") :])
    assert (first.layers.height, first.partial) == (4, True)


def test_an_unreadable_row_warns():
    fp32, _ = load_text(LOG.replace("EXECUTED 90", "EXECUTED 9o"))
    assert fp32.warnings == ("line 8: a row cannot be read and is left out",)


def test_two_calibrations_keep_their_own_figures():
    profiles = load_text(
        LOG + LOG.replace("0.0600", "0.0500").replace("tiny", "other").replace("d 0.5", "d 2")
    )
    assert [(p.facts["model"], p.latency_us) for p in profiles] == [
        *(("tiny", 100), ("tiny", 60)),
        *(("other", 100), ("other", 50)),
    ]
    assert [p.facts["target_drop_pct"] for p in profiles[1::2]] == [0.5, 2]


def test_a_log_without_tables_is_refused():
    with pytest.raises(NoLayersError, match="calibration log without"):
        load_text("Validate INT8 accuracy, threshold for activation statistics: 99.0%")


def test_the_sample_misses_its_target():
    _, int8 = load_text((SAMPLES / "openvino_agenet_calibration.log").read_bytes())
    assert (len(int8.tuning.trials), int8.tuning.target_met) == (19, False)


def test_the_real_log():
    fp32, int8 = load_text(corpus("openvino/calibration_2019_one_line.log").read_bytes())
    assert [(p.layers.height, p.total("time_us"), p.latency_us) for p in (fp32, int8)] == [
        (1513, 43384, 20673),
        (863, 78268, 76117),
    ]
    taps = fp32.layers.filter(role="tap")
    assert (taps.height, taps["time_us"].sum()) == (877, 19958)
    assert int8.layers.filter(kernel="gemm_blas_I8")["time_us"].sum() == 48160
    kinds = [trial.kind for trial in int8.tuning.trials]
    assert (kinds.count("threshold"), kinds.count("rollback")) == (11, 32)
    assert (int8.tuning.lower_is_better, int8.tuning.target_met) == (True, False)
    assert int8.layers["accuracy_drop_pct"].count() == 32
    assert layer(int8, "1151")["accuracy_drop_pct"] == 0.0052

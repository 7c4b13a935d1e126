import polars as pl
import pytest

from edgetui.model import UsageError, op_family
from edgetui.model.parallel import with_row_wise_column
from edgetui.model.units import exact, parse_quantity, short
from support import profile_of


@pytest.mark.parametrize(
    ("family", "ops"),
    {
        "conv": "ConvExSwish ConvTranspose TRANSPOSE_CONV HzSQuantizedConv Deconvolution DEPTHWISE_CONV_2D",
        "matmul": "exMatMul Gemm FULLY_CONNECTED Dense DynamicQuantizeMatMul",
        "activation": "HzSwish LeakyRelu ReLU HzLut LOGISTIC Clip",
        "softmax": "exSoftmax13 SoftMax",
        "norm": "BatchNormalization LayerNorm MVN",
        "pool": "MaxPool MAX_POOL_2D GlobalAveragePool ReduceMax MEAN",
        "elementwise": "Add AddRelu QLinearAdd HzSQuantizedAdd Eltwise",
        "resize": "Resize RESIZE_BILINEAR HzQuantizedResizeUpsample",
        "concat": "Concat Split CONCATENATION",
        "layout": "Transpose Reorder Gather STRIDED_SLICE DepthToSpace ReorderInput",
        "convert": "exDataConvert QuantizeLinear DEQUANTIZE HzRequantize Cast",
        "io": "InputOperator Output Result",
        "other": "ArgMax NonMaxSuppression Subgraph",
    }.items(),
)
def test_op_families(family, ops):
    assert {op: op_family(op) for op in ops.split()} == dict.fromkeys(ops.split(), family)


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("/model.10/attn/Softmax", "/model.10/attn"),
        ("/model.10/attn/Reshape_output_0_for_/model.10/attn/Split", "/model.10/attn"),
        ("UNIT_CONV_FOR_/model.2/m.0/Add", "/model.2/m.0"),
        ("backbone.layer1.0.conv1", "backbone/layer1.0"),
        ("[net/block/Relu;net/block/Conv]:3", "net/block"),
        ("...el.6/cv1/act/Mul", None),
        ("conv2d_8", None),
        ("input.1", None),
    ],
)
def test_module_is_read_from_the_name(name, module):
    assert profile_of({"name": name}).layers["module"][0] == module


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        (["NPU", "CPU", "GPU", None], [False, True, True, False]),
        (["GPU", "CPU"], [False, True]),
        (["CPU", "CPU"], [False, False]),
    ],
)
def test_a_fallback_needs_a_faster_unit_beside_it(units, expected):
    profile = profile_of(*({"unit": unit} for unit in units), {"op": "Output", "unit": "CPU"})
    assert profile.layers["fallback"].to_list() == [*expected, False]


def test_an_all_zero_column_was_not_measured_and_cost_is_the_best_that_is_left():
    profile = profile_of({"time_us": 0, "cycles": 0, "macs": 5}, {"time_us": 0, "cycles": 7})
    assert (profile.total("time_us"), profile.cost) == (None, "cycles")
    assert profile.layers["cycles"].to_list() == [0, 7]


@pytest.mark.parametrize(
    ("value", "kind", "rounded", "in_full"),
    [
        (8145, "time", "8.15 ms", "8,145 us"),
        (0.456, "time", "0.46 us", "0.456 us"),
        (1_200_000, "time", "1.20 s", "1,200,000 us"),
        (35_008, "bytes", "34.2 KiB", "35,008 B"),
        (65_536, "bytes", "64 KiB", "65,536 B"),
        (4_116_480, "bytes", "4,020 KiB", "4,116,480 B"),
        (1000, "bytes", "1,000 B", "1,000 B"),
        (16 << 20, "bytes", "16.0 MiB", "16,777,216 B"),
        (69_583_888, "count", "69.58 M", "69,583,888"),
        (-0.00001, "cosine", "0.0000", "-0.00001"),
        (0.98996, "cosine", "0.9899", "0.98996"),
        (0.99, "cosine", "0.9900", "0.99"),
        (0.97616, "cosine", "0.9762", "0.97616"),
        (0.999999, "cosine", "1.0000", "0.999999"),
        (0, "time", "0 us", "0 us"),
        (100, "percent", "100.0%", "100%"),
    ],
)
def test_numbers_carry_their_unit(value, kind, rounded, in_full):
    assert (short(value, kind), exact(value, kind)) == (rounded, in_full)


def test_quantities():
    sizes = ("64KiB", "64k", "64kB", "1.5 MiB", "100", "100B")
    assert [parse_quantity(s, "bytes") for s in sizes] == [65536, 65536, 64000, 1572864, 100, 100]
    assert [parse_quantity(s, "time") for s in ("1.1ms", "2s", "7")] == [1100, 2e6, 7]
    with pytest.raises(UsageError, match="30ms"):
        parse_quantity("3 MB", "time")


def test_rows_shared_among_the_cores_keep_their_order():
    frame = pl.DataFrame({"name": [f"layer{n}" for n in range(20_001)]})
    number = pl.col("name").str.strip_prefix("layer").cast(pl.Int64).alias("number")
    assert with_row_wise_column(frame, number)["number"].to_list() == list(range(20_001))

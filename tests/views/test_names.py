import pytest
from rich.cells import cell_len

from edgetui.views.names import NameShortener

MOBILENET = [
    f"/features/features.{block}/conv/conv.{part}/conv.{part}.0/Conv_output_0"
    for block in range(1, 18)
    for part in (0, 1)
]
KERAS = [
    f"MobilenetV2_expanded_conv_{n}_{kind}_Relu6"
    for n in range(16)
    for kind in ("expand", "depthwise")
]
YOLO = [
    f"/backbone/ERBlock_{a}/ERBlock_{a}.1/block/block.{b}/rbr_reparam/Conv"
    for a in range(2, 6)
    for b in range(4)
]


@pytest.mark.parametrize("names", [MOBILENET, KERAS, YOLO, [*YOLO, "/neck/up/Conv", "images"]])
@pytest.mark.parametrize("width", [18, 22, 32, 45])
def test_a_name_has_one_ellipsis_and_keeps_its_last_part(names, width):
    shortener = NameShortener(names)
    for name in names:
        shown = shortener.shorten(name, width)
        assert cell_len(shown) <= width and shown.count("…") <= 1
        assert shown.endswith(name.rpartition("/" if "/" in name else "_")[2])


@pytest.mark.parametrize("names", [MOBILENET, KERAS, YOLO])
def test_with_some_room_shortened_names_still_differ(names):
    shortener = NameShortener(names)
    assert len({shortener.shorten(name, 45) for name in names}) == len(names)


def test_whole_parts_of_the_path_stay():
    name = "/model.10/attn/Transpose_1_output_0_rs_4exMatMul_/model.10/attn/MatMul_1"
    assert NameShortener([name]).shorten(name, 18) == "…/attn/MatMul_1"


@pytest.mark.parametrize(
    "name", ["", "/", "////", "…", "a" * 900, "卷积/层一/输出", "a/a.b/a.b.c/", "_._/_._"]
)
def test_any_name_fits(name):
    shortener = NameShortener([name, "other"])
    assert all(cell_len(shortener.shorten(name, width)) <= width for width in range(12))


def test_names_with_one_long_last_part_keep_their_paths():
    names = [f"/block{n}/depthwise/Relu_output_0_nchwc" for n in (0, 1)]
    shortened = [NameShortener(names).shorten(name, 26) for name in names]
    assert shortened == ["/block0/depthwise/…", "/block1/depthwise/…"]

import pytest
from rich.cells import cell_len

from edgetui.model.names import build_labels
from edgetui.parsers import load
from edgetui.views.names import NameShortener
from support import corpus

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
def test_a_name_fits_and_keeps_its_last_part_unless_others_tell_more(names, width):
    shortener = NameShortener(names)
    for name in names:
        shown = shortener.shorten(name, width)
        assert cell_len(shown) <= width
        assert shown.count("…") > 1 or shown.endswith(
            name.rpartition("/" if "/" in name else "_")[2]
        )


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


@pytest.mark.parametrize("width", [18, 22, 30])
def test_no_two_layers_of_a_real_model_get_one_short_name(width):
    (profile,) = load(f"{corpus('rknn/six_yolos_pasted.txt')}::YOLOv6s")
    names = set(profile.layers["name"])
    shortener = NameShortener(names)
    assert len({shortener.shorten(name, width) for name in names}) == len(names)


def test_a_name_of_two_words_does_not_end_in_a_bare_number():
    names = ["epoch_7 Conv2D_9", "epoch_8 Conv2D_12"]
    assert [NameShortener(names).shorten(names[0], n) for n in (12, 15)] == [
        "epoch_7 Con…",
        "epoch_7 Conv2D…",
    ]


def test_names_that_differ_inside_a_word_are_cut_where_they_still_differ():
    names = [f"mobilenet (mobilenet_u{npu}_performance)" for npu in (55, 85)]
    assert len({NameShortener(names).shorten(name, 18) for name in names}) == 2


def test_a_build_goes_by_its_folder_only_where_that_tells_it_apart():
    names = ["net (net_size)", "net (old)", "kws (kws_a)", "kws_a"]
    assert build_labels(names) == ["net_size", *names[1:]]
    assert build_labels(["net (int8)", "net (float32)"]) == ["int8", "float32"]
    assert build_labels(["net (1)", "net (2)"]) == ["net (1)", "net (2)"]

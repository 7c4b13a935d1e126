"""Pair the layers of two profiles: by model nodes, by name, then by family and shapes.

Every pass is a hash join that treats both sides alike, so the work is linear and swapping the
profiles gives the same pairs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from operator import itemgetter
from typing import Literal, NamedTuple

import polars as pl

from ..model import WEIGHTED_FAMILIES, Profile
from ..model.shapes import first_shape
from .node_groups import Group, node_groups, share_a_model

Match = Literal["nodes", "name", "inferred", "only-A", "only-B"]
_Row = tuple[int | None, int | None, Match]

SAME_NETWORK_SHARE = 0.9
_CUT = "..."
_MAX_CUT_LENGTHS = 8
_OP_PREFIX = re.compile(r"^[A-Za-z]\w{0,60}:(?=\D)")
_ADDED_ENDING = re.compile(r"(?:_output_0)?(?:_nchwc|_quant)?$")


class _Layer(NamedTuple):
    position: int
    name: str
    op: str | None
    family: str
    inputs: str | None
    outputs: str | None
    stable_name: str


#: A layer's key in one pass, or None if it sits that pass out.
_Key = Callable[[_Layer], Hashable | None]
_EVERYTHING, _ALL_BUT_NAME = itemgetter(slice(1, None)), itemgetter(slice(2, None))


class Matching(NamedTuple):
    #: The `index` in A, the `index` in B and how they were paired, in B's order, with each
    #: layer that only A has after the layer that it follows in A.
    rows: list[_Row]
    same_network: bool
    #: For a row that stands for several layers, the `index` of each further one in A and in B.
    others: dict[_Row, Group]


class _Pairing:
    def __init__(self, a: list[_Layer], b: list[_Layer], grouped: Group) -> None:
        """The `grouped` layers are paired through their nodes, and take no part in any pass."""
        self.a, self.b = a, b
        self._grouped_a, self._grouped_b = set(grouped.a), set(grouped.b)
        self.keep_pairs({})

    def keep_pairs(self, a_to_b: dict[int, int]) -> None:
        """Take these pairs in place of all others."""
        self.a_to_b = a_to_b
        self.unpaired_a = _without(self.a, {*a_to_b, *self._grouped_a})
        self.unpaired_b = _without(self.b, {*a_to_b.values(), *self._grouped_b})

    def pair(self, key_a: _Key, key_b: _Key | None = None) -> None:
        """Pair unpaired layers of equal key, the first with the first."""
        left, right = self.unpaired_a, self.unpaired_b
        if not (left and right):
            return
        keys_a, keys_b = list(map(key_a, left)), list(map(key_b or key_a, right))
        shared = set(keys_a).intersection(keys_b) - {None}
        if not shared:
            return
        waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
        for layer, key in zip(reversed(right), reversed(keys_b), strict=True):
            if key in shared:
                waiting[key].append(layer.position)
        found: dict[int, int] = {}
        for layer, key in zip(left, keys_a, strict=True):
            if queue := waiting.get(key):
                found[layer.position] = queue.pop()
        self.a_to_b |= found
        self.unpaired_a = _without(left, set(found))
        self.unpaired_b = _without(right, set(found.values()))


def _without(layers: list[_Layer], positions: set[int]) -> list[_Layer]:
    return [layer for layer in layers if layer.position not in positions]


def match_layers(a: Profile, b: Profile) -> Matching:
    layers_a, layers_b = _layers(a), _layers(b)
    by_nodes = {_main_pair(group, a, b): group for group in node_groups(a, b)}
    same_model = bool(by_nodes) and share_a_model(a, b, SAME_NETWORK_SHARE)
    if not same_model:
        by_nodes = {(i, j): g for (i, j), g in by_nodes.items() if _agree(layers_a[i], layers_b[j])}
    grouped_a, grouped_b = (
        {n for group in by_nodes.values() for n in group[side]} for side in (0, 1)
    )
    pairing = _Pairing(layers_a, layers_b, Group([*grouped_a], [*grouped_b]))
    _pair_names(pairing)
    pairs = [(pairing.a[i], pairing.b[j]) for i, j in pairing.a_to_b.items()]
    # Names such as `epoch_7` are shared by any two networks of like length; their ops are not.
    alike = sum(_same_family(*pair) for pair in pairs) >= len(pairs) / 2
    most = SAME_NETWORK_SHARE * max(len(layers_a), len(layers_b))
    same_network = same_model or (alike and len(pairs) + len(by_nodes) >= most)
    if not same_network:
        pairing.keep_pairs({x.position: y.position for x, y in pairs if _agree(x, y)})
    how: dict[int, Match] = dict.fromkeys(pairing.a_to_b, "name")
    for i, j in by_nodes:
        pairing.a_to_b[i], how[i] = j, "nodes"
    if a.traits.run_order and b.traits.run_order:
        _pair_shapes(pairing, first_input_only=a.format != b.format)
    indexes_a, indexes_b = a.layers["index"].to_list(), b.layers["index"].to_list()
    rows: list[_Row] = [
        (None if i is None else indexes_a[i], None if j is None else indexes_b[j], match)
        for i, j, match in _aligned(pairing, how)
    ]
    others: dict[_Row, Group] = {
        (indexes_a[i], indexes_b[j], "nodes"): Group(
            [indexes_a[n] for n in group.a if n != i], [indexes_b[n] for n in group.b if n != j]
        )
        for (i, j), group in by_nodes.items()
        if len(group.a) + len(group.b) > 2
    }
    return Matching(rows, same_network, others)


def _main_pair(group: Group, a: Profile, b: Profile) -> tuple[int, int]:
    """The layer that stands for each side of a group: its costliest."""

    def costliest(positions: list[int], profile: Profile) -> int:
        if len(positions) == 1 or profile.cost is None:
            return positions[0]
        costs = profile.layers[profile.cost]
        return max(positions, key=lambda position: costs[position] or 0)

    return costliest(group.a, a), costliest(group.b, b)


@lru_cache(maxsize=4096)
def shapes_agree(a: str | None, b: str | None) -> bool:
    """Whether two shape lists agree as far as both go: tools cut lists, or leave out weights."""
    if a is None or b is None:
        return True
    if a == b:
        return True
    # Some reports leave out the batch of one.
    a, b = (re.sub(r"\((?:1,)+", "(", text).removesuffix(_CUT).rstrip(",") for text in (a, b))
    return a.startswith(b) or b.startswith(a)


def _layers(profile: Profile) -> list[_Layer]:
    columns = profile.layers.select("name", "op", "op_family", "input_shapes", "output_shapes")
    # A quantized operator also lists its scales and zero points, which have no sizes.
    inputs = pl.col("input_shapes").str.replace_all(",()", "", literal=True)
    columns = columns.with_columns(inputs, stable_name=profile.stable_names)
    cells = (column.to_list() for column in columns.with_row_index())
    return list(map(_Layer._make, zip(*cells, strict=True)))


def _pair_names(pairing: _Pairing) -> None:
    # Among layers of one name, those that are alike in every way find each other first.
    pairing.pair(_EVERYTHING)
    # Where each stable name is the name itself, their passes would find nothing new.
    has_stable_names = any(one.name != one.stable_name for one in pairing.a + pairing.b)
    if has_stable_names:
        pairing.pair(_ALL_BUT_NAME)
    pairing.pair(lambda layer: (layer.name, layer.family) if layer.name else None)
    pairing.pair(lambda layer: _bare(layer.name) or None)
    if has_stable_names:
        pairing.pair(lambda one: (_bare(one.stable_name), one.family) if one.name else None)
    names = (layer.name for layer in pairing.unpaired_a + pairing.unpaired_b)
    cuts = Counter(cut for name in names if _CUT in name and (cut := _cut(_bare(name))))
    commonest = sorted(cuts, key=lambda cut: (-cuts[cut], cut))[:_MAX_CUT_LENGTHS]
    for kept in sorted(commonest, key=lambda kept: (-abs(kept), kept)):
        was_cut, is_longer = partial(_cut_key, kept, True), partial(_cut_key, kept, False)
        pairing.pair(was_cut, is_longer)
        pairing.pair(is_longer, was_cut)


def _bare(name: str) -> str:
    """A name without a tool's `Op:` prefix, and the endings that its optimizer adds."""
    name = _OP_PREFIX.sub("", name) if ":" in name else name
    return _ADDED_ENDING.sub("", name) if name.endswith(("_0", "_nchwc", "_quant")) else name


def _cut(name: str) -> int:
    """How many characters a cut name kept: positive of its start, negative of its end, else 0."""
    kept = len(name) - len(_CUT)
    if name.endswith(_CUT):
        return kept
    return -kept if name.startswith(_CUT) else 0


def _cut_key(kept: int, was_cut: bool, layer: _Layer) -> Hashable | None:
    name = _bare(layer.name)
    if (_cut(name) == kept) != was_cut or len(name) <= abs(kept):
        return None
    # Cut names collide, so the family has to agree as well.
    return (name[:kept] if kept > 0 else name[kept:], layer.family)


def _same_family(a: _Layer, b: _Layer) -> bool:
    return a.family == b.family or a.op is None or b.op is None


def _agree(a: _Layer, b: _Layer) -> bool:
    if not _same_family(a, b):
        return False
    if shapes_agree(a.inputs, b.inputs) and shapes_agree(a.outputs, b.outputs):
        return True
    # The quantized form of an operator lists other inputs, and can have its channels last.
    return a.op != b.op and all(
        (sizes := _sizes(ours)) is not None and sizes == _sizes(theirs)
        for ours, theirs in ((a.inputs, b.inputs), (a.outputs, b.outputs))
    )


@lru_cache(maxsize=4096)
def _sizes(shapes: str | None) -> tuple[int, ...] | None:
    """Those of the first shape, without their order."""
    shape = first_shape(shapes)
    return tuple(sorted(size or 0 for size in shape)) if shape else None


def _pair_shapes(pairing: _Pairing, *, first_input_only: bool) -> None:
    def shape(layer: _Layer) -> Hashable | None:
        if layer.inputs is None and layer.outputs is None:
            return None
        # Toolchains differ on whether weights count as inputs.
        inputs = (layer.inputs or "").partition(")")[0] if first_input_only else layer.inputs
        return (layer.family, inputs, layer.outputs)

    def after(anchors: list[int]) -> _Key:
        return lambda layer: (key := shape(layer)) and (anchors[layer.position], key)

    # First among the layers that follow the same named pair, then across the whole network.
    in_a = _anchors(len(pairing.a), {i: i for i in pairing.a_to_b})
    in_b = _anchors(len(pairing.b), {j: i for i, j in pairing.a_to_b.items()})
    pairing.pair(after(in_a), after(in_b))
    pairing.pair(shape)
    pairing.pair(_sizes_in_module)


def _sizes_in_module(layer: _Layer) -> Hashable | None:
    """A quantized convolution is named after another tensor, and has its channels last."""
    module = layer.name.rpartition("/")[0]
    inputs, outputs = _sizes(layer.inputs), _sizes(layer.outputs)
    is_keyed = module and inputs and outputs and layer.family in WEIGHTED_FAMILIES
    return (module, layer.family, inputs, outputs) if is_keyed else None


def _anchors(count: int, paired: dict[int, int]) -> list[int]:
    """For each position, the value of the last paired position up to it, or -1."""
    values = [-1]
    for position in range(count):
        values.append(paired.get(position, values[-1]))
    return values[1:]


def _aligned(pairing: _Pairing, how: dict[int, Match]) -> list[_Row]:
    """The rows of a matching, with positions in place of indexes."""
    b_to_a = {j: i for i, j in pairing.a_to_b.items()}
    follows = _anchors(len(pairing.a), pairing.a_to_b)
    only_a: defaultdict[int, list[int]] = defaultdict(list)
    only_b = {layer.position for layer in pairing.unpaired_b}
    for layer in pairing.unpaired_a:
        only_a[follows[layer.position]].append(layer.position)
    rows: list[_Row] = []
    for j in range(-1, len(pairing.b)):
        if j in b_to_a:
            rows.append((b_to_a[j], j, how.get(b_to_a[j], "inferred")))
        elif j in only_b:
            rows.append((None, j, "only-B"))
        rows.extend((i, None, "only-A") for i in only_a.get(j, ()))
    return rows

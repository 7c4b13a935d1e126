"""Float models with control flow or with state, in an order that wastes memory."""

import numpy as np

from .builder import Graph, Operator, Tensor

_WIDE, _NARROW = 256, 8


def _floats(name: str, *shape: int, is_variable: bool = False) -> Tensor:
    return Tensor(name, shape, "float32", is_variable=is_variable)


def _constant(name: str, *shape: int) -> Tensor:
    values = np.random.default_rng(len(name)).normal(0, 0.2, shape).astype(np.float32)
    return Tensor(name, shape, "float32", data=values)


def _dense(source: Tensor, name: str, width: int) -> Operator:
    inputs = [source, _constant(f"{name}_weights", width, source.shape[1])]
    return Operator("FULLY_CONNECTED", inputs, [_floats(name, 1, width)], "FullyConnectedOptions")


def _add(a: Tensor, b: Tensor, name: str) -> Operator:
    return Operator("ADD", [a, b], [_floats(name, *a.shape)], "AddOptions")


def _around(source: Tensor, middle: list[Operator], result: Tensor) -> Graph:
    """Three wide branches are all opened before `middle`, and closed after it."""
    wide = [_dense(source, f"wide{n}", _WIDE) for n in range(3)]
    narrow = [_dense(one.outputs[0], f"narrow{n}", _NARROW) for n, one in enumerate(wide)]
    graph = Graph([source], [], [*wide, *middle, *narrow])
    for number, one in enumerate(narrow):
        graph.operators.append(_add(result, one.outputs[0], f"sum{number}"))
        result = graph.operators[-1].outputs[0]
    graph.outputs.append(result)
    return graph


def _block(name: str, width: int) -> Graph:
    source = _floats(f"{name}_in", 1, _NARROW)
    up = _dense(source, f"{name}_up", width)
    down = _dense(up.outputs[0], f"{name}_down", _NARROW)
    return Graph([source], [*down.outputs], [up, down])


def with_if() -> list[Graph]:
    source, result = _floats("input", 1, _NARROW), _floats("chosen", 1, _NARROW)
    flag, score = Tensor("flag", (1, 1), "bool"), _dense(source, "score", 1)
    values = {"ThenSubgraphIndex": 1, "ElseSubgraphIndex": 2}
    middle = [
        score,
        Operator("GREATER", [score.outputs[0], _constant("limit", 1, 1)], [flag]),
        Operator("IF", [flag, source], [result], "IfOptions", values),
    ]
    return [_around(source, middle, result), _block("then", 100), _block("else", 60)]


def with_while() -> list[Graph]:
    def counter(name: str, value: int | None = None) -> Tensor:
        return Tensor(name, (1,), "int32", data=None if value is None else np.int32([value]))

    source, result = _floats("input", 1, _NARROW), _floats("looped", 1, _NARROW)
    values = {"CondSubgraphIndex": 1, "BodySubgraphIndex": 2}
    outputs = [counter("count"), result]
    loop = Operator("WHILE", [counter("zero", 0), source], outputs, "WhileOptions", values)
    count, goes_on = counter("cond_count"), Tensor("goes_on", (1,), "bool")
    test = Operator("LESS", [count, counter("three", 3)], [goes_on])
    condition = Graph([count, _floats("cond_in", 1, _NARROW)], [goes_on], [test])
    body, before, after = _block("body", 100), counter("before"), counter("after")
    body.inputs.insert(0, before)
    body.outputs.insert(0, after)
    body.operators.append(Operator("ADD", [before, counter("one", 1)], [after], "AddOptions"))
    return [_around(source, [loop], result), condition, body]


def with_resource_variable() -> list[Graph]:
    """The variable is read, then written, and no tensor links the two."""

    def handle(name: str) -> Operator:
        output = Tensor(name, (), "resource")
        values = {"SharedName": "state", "Container": ""}
        return Operator("VAR_HANDLE", [], [output], "VarHandleOptions", values)

    source, old = _floats("input", 1, _NARROW), _floats("old", 1, _NARROW)
    first, second = handle("first_handle"), handle("handle")
    middle = [
        Operator("CALL_ONCE", [], [], "CallOnceOptions", {"InitSubgraphIndex": 1}),
        second,
        Operator("READ_VARIABLE", second.outputs, [old]),
        Operator("ASSIGN_VARIABLE", [*second.outputs, source], []),
    ]
    start = Operator("ASSIGN_VARIABLE", [*first.outputs, _constant("start", 1, _NARROW)], [])
    return [_around(source, middle, old), Graph([], [], [first, start])]


def with_variable_tensor() -> list[Graph]:
    source, result, memory = _floats("input", 1, _NARROW), _floats("filtered", 1, _NARROW), 4
    inputs = [
        source,
        _constant("feature", 2 * _NARROW, _NARROW),
        _constant("time", 2 * _NARROW, memory),
        _constant("bias", _NARROW),
        _floats("state", 1, 2 * _NARROW * memory, is_variable=True),
    ]
    return [
        _around(source, [Operator("SVDF", inputs, [result], "SVDFOptions", {"Rank": 2})], result)
    ]


MODELS = {
    "if": with_if,
    "while": with_while,
    "resource variable": with_resource_variable,
    "variable tensor": with_variable_tensor,
}

"""`*_c_graph.json` of X-CUBE-AI 5 to Core 1, put into the form of the later c_info.json.

    {"c_id": 0, "m_id": 0, "name": "conv2d_1", "layer_type": "conv2d", "macc": 4644928,
     "tensors": {"inputs": ["input_output"], "outputs": ["conv2d_1_output"], "weights": [...]}}

The file has no lifetimes. A buffer lives from the layer that writes it to the last that reads it.
"""

from ...input.values import Json, as_object, child, children, objects, text, whole

_ARENA, _WEIGHTS = "activations", "weights"


def as_c_info(root: Json) -> Json:
    arrays = objects(root, "c_arrays")
    ids = _array_ids(arrays)

    def listed(parent: Json, *keys: str) -> list[int]:
        """The ids of the arrays behind tensors. An unknown one gets an id that no buffer has."""
        names = (text(name) for key in keys for name in children(parent, key))
        return [ids.get(name, len(arrays)) for name in names]

    nodes: list[Json] = []
    for layer in objects(root, "c_layers"):
        tensors = child(layer, "tensors")
        nodes.append(
            {
                "name": layer.get("name"),
                "type": layer.get("layer_type") or layer.get("type"),
                "macc": layer.get("macc"),
                "original_nodes": [layer["m_id"]] if "m_id" in layer else [],
                "sw_functions": [layer.get("c_forward")],
                "inputs": listed(tensors, "inputs", "weights"),
                "outputs": listed(tensors, "outputs"),
                "scratchs": listed(tensors, "scratchs"),
                "step": len(nodes) + 1,
                "source": layer,
            }
        )
    inputs, outputs = listed(root, "inputs"), listed(root, "outputs")
    graph = {"nodes": nodes, "inputs": inputs, "outputs": outputs}
    pools, places = _pools(root)
    lifetimes = _lifetimes(nodes, inputs, outputs)
    places = _weights_one_after_another(arrays) | places
    buffers = [_buffer(number, array, places, lifetimes) for number, array in enumerate(arrays)]
    footprint = child(root, "memory_footprint")
    if "io" not in footprint:
        of_application = (array for array in arrays if array.get("mem_pool") == "user")
        footprint |= {"io": [array.get("c_size_in_byte") for array in of_application]}
    model = {"name": root.get("model_name")}
    return {
        "graphs": [graph],
        "buffers": [buffer for buffer in buffers if buffer["is_param"] or buffer["epochs"]],
        "memory_pools": pools,
        "memory_footprint": footprint,
        "environment": {"device": footprint.get("series"), "tools": [{"input_model": model}]},
    }


def _array_ids(arrays: list[Json]) -> dict[str | None, int]:
    """The number of the array that holds each tensor, by the tensor's name."""
    ids: dict[str | None, int] = {}
    for number, array in enumerate(arrays):
        ids[(text(array.get("name")) or "").removesuffix("_array")] = number
        ids |= {
            text(as_object(tensor).get("name")): number for tensor in children(array, "tensors")
        }
    return ids


def _pools(root: Json) -> tuple[list[Json], dict[str | None, tuple[str, object]]]:
    """The pools, and by array name its pool and offset. Version 5 gives only two sizes."""
    pools: list[Json] = []
    places: dict[str | None, tuple[str, object]] = {}
    for key, rights in ((_ARENA, "ACC_WRITE"), (_WEIGHTS, "ACC_READ")):
        entries = as_object(root.get(key)) or {key: {"pool_size": whole(root.get(key)) or 0}}
        for name, entry in ((name, as_object(value)) for name, value in entries.items()):
            pools.append({"id": name, "name": name, "rights": rights, **_sizes(entry)})
            for place in objects(entry, "buffer_offsets"):
                places[text(place.get("buffer_name"))] = name, place.get("offset")
    return pools, places


def _sizes(pool: Json) -> Json:
    """Up to version 8.1, `pool_size` is what is used. Later it is the capacity, or -1."""
    if "used_size" in pool:
        return {"used_size_bytes": pool["used_size"], "size_bytes": pool.get("pool_size")}
    used = whole(pool.get("pool_size")) or whole(pool.get("buffer_data_size"))
    return {"used_size_bytes": used or 0}


def _weights_one_after_another(arrays: list[Json]) -> dict[str | None, tuple[str, object]]:
    """Version 7.0 gives no weight an offset. Only their sizes count, since all stay in place."""
    places: dict[str | None, tuple[str, object]] = {}
    offset = 0
    for array in arrays:
        if array.get("mem_pool") == _WEIGHTS and whole(array.get("offset")) is None:
            places[text(array.get("name"))] = _WEIGHTS, offset
            offset += whole(array.get("c_size_in_byte")) or 0
    return places


def _lifetimes(nodes: list[Json], inputs: list[int], outputs: list[int]) -> dict[int, Json]:
    lifetimes: dict[int, Json] = {number: {"start": 0, "end": 0} for number in inputs}
    for node in nodes:
        for number in (*node["inputs"], *node["outputs"], *node["scratchs"]):
            lifetimes.setdefault(number, {"start": node["step"]})["end"] = node["step"]
    for number in lifetimes.keys() & outputs:
        lifetimes[number]["end"] = len(nodes)
    return lifetimes


def _buffer(
    number: int,
    array: Json,
    places: dict[str | None, tuple[str, object]],
    lifetimes: dict[int, Json],
) -> Json:
    is_weight = array.get("is_const") is True or array.get("mem_pool") == _WEIGHTS
    # The offset is "NULL" for an input or output that the application allocates.
    own_pool = _WEIGHTS if is_weight else _ARENA
    if whole(array.get("offset")) is None:
        own_pool = None
    pool, offset = places.get(text(array.get("name")), (own_pool, array.get("offset")))
    tensors = children(array, "tensors")
    return {
        "id": number,
        "name": array.get("name"),
        "is_param": is_weight,
        "mpool_id": pool,
        "offset_start": offset,
        "size_bytes": array.get("c_size_in_byte"),
        "shape": as_object(tensors[0]).get("shape") if tensors else None,
        "format": array.get("format"),
        "epochs": lifetimes.get(number),
    }

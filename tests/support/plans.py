"""Profiles with a memory plan, built from a few numbers."""

import polars as pl

from edgetui.model import BUFFER_SCHEMA, Pool
from support import profile_of


def planned(steps, buffers, pools=None, **fields):
    """`buffers` are (offset, size, first epoch, last epoch[, pool]); layer n runs at epoch n."""
    rows = [
        {"name": f"buffer{n}", "kind": "activation", "pool": (*pool, "arena")[0]}
        | {"offset_bytes": offset, "size_bytes": size, "first_epoch": first, "last_epoch": last}
        | {"producer": first or None, "consumers": [last] if 1 <= (last or 0) <= steps else []}
        for n, (offset, size, first, last, *pool) in enumerate(buffers, 1)
    ]
    used = max((offset + size for offset, size, *_ in buffers), default=0)
    return profile_of(
        *({"epoch": n, "op": "Conv", "macs": 10} for n in range(1, steps + 1)),
        pools=tuple(pools or [Pool("arena", "ram", used)]),
        buffers=pl.DataFrame(rows, schema=BUFFER_SCHEMA),
        **fields,
    )

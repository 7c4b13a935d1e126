"""The dictionary of `qdq_loss_debug.compute_activation_error`, saved as JSON.

{"/stem/Conv_output_0": {"qdq_err": 41.2, "xmodel_err": 33.6}}

Both are signal over noise in dB: of the tensor's own rounding, and against the float model.
"""

from ....model import RECORD, InputError, Traits, build_layers
from ...faults import rows_missing
from ...format import Part
from ...input import Document, is_not_finite, to_number
from ...input.values import Json, as_object, as_record, text
from .templates import TEMPLATES

COMMAND = (
    "edgetui run INT8.onnx --reference FLOAT.onnx. Or save what compute_activation_error of "
    "onnxruntime.quantization.qdq_loss_debug returns, with json.dump"
)
_COLUMNS = {"xmodel_err": "sqnr_db", "qdq_err": "sqnr_own_db"}
# The keys are in no order.
_TRAITS = Traits(
    label="ONNX Runtime", run_order=False, how_to_get={"accuracy": COMMAND}, templates=TEMPLATES
)


def claims(doc: Document) -> bool:
    return doc.has_keys("qdq_err")


def read(doc: Document) -> Part:
    tensors = next((one for one in map(as_object, doc.json_values) if _has_errors(one)), None)
    if tensors is None:
        raise InputError(f"names qdq_err, but is not the whole dictionary as JSON; {COMMAND}")
    rows = [_row(name, as_object(entry)) for name, entry in tensors.items()]
    known = [
        row
        for row in rows
        if any(row.get(name) is not None for name in (*_COLUMNS.values(), "invalid"))
    ]
    if not known:
        raise InputError("is a dictionary of quantization errors without one readable figure")
    lost = len(rows) - len(known)
    faults = (
        [rows_missing(f"{lost} of the tensors have no figure, and are left out")] if lost else []
    )
    return Part(build_layers(known), traits=_TRAITS, faults=tuple(faults))


def _has_errors(tensors: Json) -> bool:
    return any("qdq_err" in as_object(entry) for entry in tensors.values())


def _row(name: str, entry: Json) -> Json:
    return {
        "name": text(name) or "",
        **{column: _decibels(entry.get(key)) for key, column in _COLUMNS.items()},
        "invalid": next(
            (str(entry[key]) for key in _COLUMNS if is_not_finite(entry.get(key))), None
        ),
        RECORD: as_record(entry),
    }


def _decibels(value: object) -> float | None:
    number = to_number(value)
    return number if number is not None and abs(number) < 1000 else None

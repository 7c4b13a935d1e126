"""Intel OpenVINO: performance counters from benchmark_app and from the 2019 calibration tool."""

from ....model import NoLayersError
from ...format import Format, Part
from ...input import Document
from . import calibration, console, exec_graph, invocation, perf_counts, report_csv, report_json

_COMMAND = "run benchmark_app with -pc, or with -report_type detailed_counters"
_SUMMARY = "benchmark_app's summary report, which has no layers"
_WITHOUT_LAYERS = {
    console.ROW: "benchmark_app output without one whole row of counters on a line",
    rf"{calibration.HEADER}|threshold for activation statistics:": "an OpenVINO calibration log "
    "without its tables of counters",
    rf"{invocation.STEP}|^\s*Count:\s+\d+ iterations$": "a benchmark_app log without counters",
    r'(?i)^\s*"?(?:Configuration setup|Command line parameters)"?[,;\t]*$': _SUMMARY,
}


def _claims(doc: Document) -> bool:
    if report_json.claims(doc) or _is_json_summary(doc) or perf_counts.claims(doc):
        return True
    if exec_graph.claims(doc):
        return True
    marks = "|".join(f"(?:{mark})" for mark in _WITHOUT_LAYERS)
    return doc.has(marks) or report_csv.claims(doc)


def _is_json_summary(doc: Document) -> bool:
    return doc.has_keys("cmd_options", "execution_results")


def _read(doc: Document) -> list[Part]:
    if graph := exec_graph.read(doc):
        return graph
    layouts = (calibration, console, report_csv, report_json, perf_counts)
    parts = [part for layout in layouts for part in layout.read(doc)]
    if not parts:
        found = (what for mark, what in _WITHOUT_LAYERS.items() if doc.has(mark))
        other = _SUMMARY if _is_json_summary(doc) else "not a report with OpenVINO counters in it"
        raise NoLayersError(f"is {next(found, other)}; {_COMMAND}")
    return parts


FORMAT = Format(_claims, _read, known_lines=invocation.KNOWN_LINES, joins=(exec_graph.JOIN,))

"""Open a model and an overlay in a viewer, and fail unless its nodes get all the MACs.

check_overlays.py runs this in the viewers' environment: show_overlay.py VIEWER MODEL OVERLAY
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import netron
from playwright.sync_api import Page, sync_playwright

_ATTACH_IN_NETRON = """async (text) => {
    const view = window.__view__;
    const { BinaryStream } = await import('./base.js');
    const stream = new BinaryStream(new TextEncoder().encode(text));
    await view.attach({ identifier: 'overlay.json', stream });
    const metrics = view.activeTarget.nodes.flatMap((n) => view.model.attachment.metrics.node(n));
    return metrics.filter((one) => one.name === 'macs').map((one) => one.value);
}"""
_KEEP_EVAL = """{
    const own = eval;
    Object.defineProperty(window, 'eval', { get: () => own, set() {} });
}"""
_READ_IN_MODEL_EXPLORER = """() => [...document.querySelectorAll(
    'node-data-provider-summary-panel table.results td.value-col')].map((cell) => cell.innerText)"""
_NEXT_PAGE = ".table-container.results .next-page:not(.disabled)"


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _in_netron(page: Page, model: str, overlay: Path) -> tuple[list[float], list[float]]:
    host, port = netron.start(model, ("127.0.0.1", _free_port()), browse=False)
    # Without a stored answer, Netron asks a server whether it must show its consent page.
    page.add_init_script("document.cookie = `consent=${Date.now()}`")
    # Netron replaces eval, through which Playwright talks to the page.
    page.add_init_script(_KEEP_EVAL)
    page.goto(f"http://{host}:{port}")
    page.wait_for_function("window.__view__?.activeTarget")
    rows = json.loads(overlay.read_text())["metrics"]
    written = [row["value"] for row in rows if (row["kind"], row["name"]) == ("node", "macs")]
    return written, page.evaluate(_ATTACH_IN_NETRON, overlay.read_text())


def _in_model_explorer(page: Page, model: str, overlay: Path) -> tuple[list[float], list[float]]:
    port = _free_port()
    command = [Path(sys.executable).with_name("model-explorer"), model, "--no_open_in_browser"]
    command += ["--host=127.0.0.1", f"--port={port}", "--skip_health_check"]
    command += ["--extensions=model_explorer_onnx", f"--node_data_paths={overlay}"]
    # The proxy is the server itself, which keeps its search for a newer version on this machine.
    settings = os.environ | {"PYTHONUNBUFFERED": "1", "https_proxy": f"http://127.0.0.1:{port}"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as server:
        try:
            address = next(line for line in server.stdout or () if "?data=" in line).strip()
            time.sleep(2)
            page.goto(address)
            page.wait_for_function(f"({_READ_IN_MODEL_EXPLORER})().length")
            cells = page.evaluate(_READ_IN_MODEL_EXPLORER)
            while page.locator(_NEXT_PAGE).count():
                page.locator(_NEXT_PAGE).dispatch_event("click")
                page.wait_for_timeout(500)
                cells += page.evaluate(_READ_IN_MODEL_EXPLORER)
        finally:
            server.kill()
    written = [one["value"] for one in json.loads(overlay.read_text())["results"].values()]
    return written, [float(cell) for cell in cells if cell != "-"]


def main() -> None:
    viewer, model, overlay = sys.argv[1:]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            bypass_csp=True
        )
        # The viewers get nothing but their own files.
        page.route(lambda url: "://127.0.0.1:" not in url, lambda route: route.abort())
        show = _in_netron if viewer == "netron" else _in_model_explorer
        written, shown = show(page, model, Path(overlay))
    netron.stop()
    print(f"{viewer}, {Path(model).name}: {len(shown)} of {len(written)} figures are on nodes")
    if not written or sorted(written) != sorted(shown):
        sys.exit(f"Written: {written}\nShown: {shown}")


if __name__ == "__main__":
    main()

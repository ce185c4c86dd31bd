"""Pages in headless Chromium, served on loopback inside a page that inspects them."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pybridge.papers import reproduce
from pybridge.report import write_report, write_reproduction

pytestmark = pytest.mark.browser

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]  # fmt: skip
INSPECTOR = """<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,">
<pre id="found"></pre><script>
function inspect(frame) {
  const page = frame.contentDocument;
  found.textContent = JSON.stringify({
    tables: [...page.querySelectorAll("table")].map(table => table.innerText),
    widths: [...page.images].map(image => image.naturalWidth),
    requests: frame.contentWindow.performance.getEntriesByType("resource").map(each => each.name),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}
</script><iframe src="page.html" width="1000" onload="inspect(this)"></iframe>"""


def inspect(source, folder):
    """What Chromium finds in a page. Without its policy, so that a request would show."""
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    bare = re.sub('<meta http-equiv="Content-Security-Policy".*?>', "", source)
    (folder / "page.html").write_text(bare, encoding="utf-8")
    (folder / "inspector.html").write_text(INSPECTOR, encoding="utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/inspector.html"
        command = [chromium, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom", address]
        try:
            done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        finally:
            server.shutdown()
    found = re.search('<pre id="found">(.+?)</pre>', done.stdout)
    assert found, done.stderr
    return json.loads(html.unescape(found[1]))


def test_a_report_shows_its_tables_and_pictures_with_no_request(planted, planted_fit, tmp_path):
    path = write_report(planted_fit, tmp_path / "report.html", id=planted.patient)
    found = inspect(path.read_text(encoding="utf-8"), tmp_path)
    assert len(found["tables"]) == 8
    for words in "Hazard ratio (95% CI)", "P007", "<b>Größe</b> & =1", "lifelines":
        assert any(words in table for table in found["tables"])
    assert len(found["widths"]) == 8
    assert min(found["widths"]) > 400
    assert (found["requests"], found["overflow"]) == ([], 0)


def test_a_reproduction_does_too(tmp_path):
    path = write_reproduction(reproduce("outliers"), tmp_path)
    found = inspect(path.read_text(encoding="utf-8"), tmp_path)
    assert any("0.870138" in table for table in found["tables"])
    assert [width > 400 for width in found["widths"]] == [True, True]
    assert found["requests"] == []


def test_the_inspection_would_notice_a_request_and_a_broken_picture(tmp_path):
    found = inspect('<!DOCTYPE html><img src="absent.png">', tmp_path)
    assert [request.rsplit("/")[-1] for request in found["requests"]] == ["absent.png"]
    assert found["widths"] == [0]

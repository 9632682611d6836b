"""Checks that the `clinal` beside this Python serves the demo, with its assets and data."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

clinal = Path(sys.executable).with_name("clinal")
fetch = build_opener(ProxyHandler({})).open

with tempfile.TemporaryDirectory() as scratch:
    os.environ["CLINAL_CACHE"] = scratch
    with subprocess.Popen(
        [clinal, "serve", "--port", "0", "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline()).group()
            assert b"assets/place.js" in fetch(url).read()
            assert b"Karyogram" in fetch(url + "_dash-layout").read()
            assert b"<svg" in fetch(url + "assets/icons/logo.svg").read()
        finally:
            server.terminate()
    report = Path(scratch, "report.html")
    subprocess.run([clinal, "report", "--out", report], check=True)
    text = report.read_text(encoding="utf-8")
    assert "Corrected coverage" in text and "Not opened" not in text

"""Opens the page of `whittle cost --html` in Chromium. Exits with 77, a skip, where there is none."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MARKUP = '// </td></table><script>document.title = "ran"</script><img src=x onerror="alert(1)"> &amp;'
SHADER = f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B {{ uint w[]; }};
void main() {{
    uint i = gl_GlobalInvocationID.x; {MARKUP}
    w[i] = w[i] / 3u;
}}
"""
# The page may run no script, so one around it asks the browser what it made of it.
PROBE = """<iframe src="page.html" width=1200 height=900></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document;
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    foreign: page.querySelectorAll("script, img, b, link, [src], [href]").length,
    total: page.querySelector(".total td").innerText,
    rows: [...page.querySelectorAll(".source tr")].map(row => ({
      text: row.querySelector(".text").innerText, cost: row.querySelector(".cost").innerText,
      colour: frames[0].getComputedStyle(row).backgroundColor, height: row.offsetHeight})),
  });
};
</script>"""


def opacity(colour):
    parts = re.findall(r"[\d.]+", colour)
    return float(parts[3]) if len(parts) > 3 else 1.0


def main():
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        print("skipped: Chromium is not installed")
        return 77
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "<b>.comp").write_text(SHADER)
        (folder / "probe.html").write_text(PROBE)
        subprocess.run([sys.argv[1], "cost", "<b>.comp", "--html", "page.html"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--allow-file-access-from-files",
                 f"--user-data-dir={folder / 'profile'}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # it does not start as root otherwise
        shown = subprocess.run([browser, *flags, "--dump-dom", (folder / "probe.html").as_uri()],
                               check=True, capture_output=True, text=True).stdout
    page = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", shown, re.S).group(1)))
    assert page["title"] == "What <b>.comp costs", page
    assert page["foreign"] == 0, page
    assert page["total"] == "17", page
    assert [row["text"] for row in page["rows"]] == SHADER.splitlines(), page
    assert [row["cost"] for row in page["rows"]] == ["", "", "", "", "1", "16", ""], page
    heat = [opacity(row["colour"]) for row in page["rows"]]
    assert heat[3] == 0 < heat[4] < heat[5], heat
    assert all(row["height"] > 10 for row in page["rows"]), page
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""report.html."""

import html
import re
import shutil
import subprocess

import numpy as np
import pytest

SECTIONS = [
    "The points",
    "Cluster sizes",
    "Convergence",
    "What sets each cluster apart",
    "Where the time went",
]


def page_of(fit):
    page = (fit.folder / "report.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page) == SECTIONS
    assert not re.search(r"\b-?(nan|inf)\b|https?:|src=|href=|url\(", page)
    return page


def dots(page):
    found = re.findall(r'cx="(\S+)" cy="(\S+)".*?cluster (\d+)', page)
    return np.array(found, dtype=float)


def test_two_features_are_drawn_as_they_are(cli):
    fit = cli.fit(cli.file("a<b,y\n0,0\nNA,1\n1,0\n10,5\n"), "-k", 2)
    page = page_of(fit)
    x, y, labels = dots(page).T
    assert labels.tolist() == [label for label in fit.labels if label >= 0]
    assert (x[1] - x[0]) / (x[2] - x[0]) == pytest.approx(0.1, abs=1e-3)
    assert y[0] == y[1] > y[2]
    assert ">a<b</text>" in html.unescape(page)


def test_more_features_are_drawn_on_their_principal_axes(cli, sample):
    page = page_of(cli.fit(sample, "-k", 6))
    points = np.loadtxt(sample, delimiter=",", skiprows=1)
    scores, spreads, _ = np.linalg.svd(points - points.mean(0), full_matrices=False)
    shares = [float(share) for share in re.findall(r"\(([\d.]+)% of the variance", page)]
    np.testing.assert_allclose(shares, (100 * spreads**2 / (spreads**2).sum())[:2], atol=0.1)
    for axis in range(2):
        assert abs(np.corrcoef(dots(page)[:, axis], scores[:, axis])[0, 1]) > 0.999


def test_traits_name_the_column_that_differs(cli):
    page = page_of(cli.fit(cli.file("same,apart\n1,0\n2,0\n1,10\n2,10\n"), "-k", 2))
    assert sorted(re.findall(r">([-+][\d.]+)</b> (\w+)", page)) == [
        ("+1.0", "apart"),
        ("-1.0", "apart"),
    ]


@pytest.mark.parametrize(
    "text", ["5\n", "1\n2\n9\n", "1,1,1\n1,1,1\n", "1e150,0,1\n-1e150,0,2\n", "1e-300,0,0\n0,0,0\n"]
)
def test_degenerate_data(cli, text):
    assert len(dots(page_of(cli.read(text)))) == text.count("\n")


@pytest.mark.heavy
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("clusters", [3, 1000])
def test_in_a_browser(cli, clusters):
    cli.run("generate", "-n", 20000, "-d", 4, "-o", "a.csv")
    page = page_of(cli.fit("a.csv", "-k", clusters, "--max-iter", 5))
    # The page forbids scripts, so a copy without that rule does the measuring.
    probe = """<script>
        const svgs = [...document.querySelectorAll("svg")].map(svg => svg.getBoundingClientRect());
        const root = document.documentElement;
        document.title = [root.scrollWidth <= innerWidth, root.scrollHeight < 2000,
                          svgs.filter(box => box.width > 300 && box.height > 150).length];
    </script>"""
    copy = cli.file(re.sub("<meta http-equiv.*", "", page) + probe, "copy.html")
    flags = "--headless --no-sandbox --disable-gpu --window-size=1200,900 --dump-dom"
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    words = ["chromium", *flags.split(), *offline, f"--user-data-dir={cli.folder}/b", copy.as_uri()]
    shown = subprocess.run(words, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>true,true,3</title>" in shown
    assert shown.count("<i style") == clusters

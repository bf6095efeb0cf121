"""The variants' benchmark runs. Nothing here looks at a time."""

import subprocess
import sys
from pathlib import Path


def test_a_variant_is_compared_with_its_peer():
    words = [sys.executable, "-m", "bench.variants", "minibatch", "table", "4", "--rows", "5000"]
    done = subprocess.run(
        [*words, "--seeds", "1"], cwd=Path(__file__).parents[2], check=True, capture_output=True
    )
    assert b"=> kmeans-cl: " in done.stdout

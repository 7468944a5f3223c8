import subprocess
import sys

CODE = """
import numpy as np, pandas as pd, outlier_app as oa
from outlier_app.jobs.warming import warm
from outlier_app.kernels.boosting import _add_trees, _grow

warm()
compiled = len(_grow.signatures), len(_add_trees.signatures)
random = np.random.default_rng(0)
x = random.uniform(0, 9, 500)
frame = pd.DataFrame({"x": x, "y": np.sin(x), "kind": random.choice(list("abc"), 500)})
for table in (frame, frame[["x", "y"]][:20]):
    oa.analyze(table)
assert min(compiled) > 0
assert compiled == (len(_grow.signatures), len(_add_trees.signatures))
"""


def test_the_checks_compile_nothing_after_the_warm_up():
    subprocess.run([sys.executable, "-c", CODE], check=True)

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent
CHECK = """
from outlier_app import resources
from outlier_app.datasets.catalogue import DATASETS, load_dataset
assert all(len(load_dataset(key)) for key in DATASETS)
print(resources.ASSETS)
"""


def test_the_wheel_is_one_package_that_finds_its_own_data(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    assert [path.name for path in (tmp_path / "site").iterdir() if "-" not in path.name] == [
        "outlier_app"
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", CHECK], cwd=tmp_path, env=environment, text=True
    )
    assets = Path(printed.strip())
    assert assets == tmp_path / "site/outlier_app/assets"
    assert {path.name for path in assets.iterdir()} == {
        path.name for path in (ROOT / "assets").iterdir()
    }
    assert (assets.parent / "datasets/SOURCES.md").exists()

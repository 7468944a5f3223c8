from scripts.detector_docs import PAGE, regenerated
from tests.detectors.registry import KEYS


def test_the_detector_tables_are_current():
    page = PAGE.read_text("utf-8")
    assert page == regenerated(page), "Run: python scripts/detector_docs.py"
    assert all(f"\n| `{key}` |" in page for key in KEYS)

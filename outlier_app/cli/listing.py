"""The lines of `list`. Each key starts a line, so that the output can be searched."""

from collections.abc import Iterator


def detectors() -> Iterator[str]:
    from outlier_app.detectors import get, keys  # slow to import, and the datasets do without

    width = max(map(len, keys())) + 2
    for key in keys():
        detector = get(key)
        yield f"{key:<{width}}{detector.info.name}. {detector.summary()}"
        for name, each in detector.parameters().items():
            yield f"{'':<{width}}  {name}={each.default}  {each.param.help} ({each.allowed})"


def datasets() -> Iterator[str]:
    from outlier_app.datasets.catalogue import DATASETS

    width = max(map(len, DATASETS)) + 2
    for key, dataset in DATASETS.items():
        yield f"{key:<{width}}{dataset.name}. {dataset.about}"
        yield f"{'':<{width}}  {'Outliers are known. ' if dataset.labelled else ''}{dataset.credit}"

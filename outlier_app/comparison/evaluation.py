"""How well scores find the known outliers. Tied rows count alike, whatever their order."""

from dataclasses import dataclass

import numpy as np

from outlier_app.arrays import Bools, Floats

MEASURES = {
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "precision_at_n": "Precision at n",
}
CURVE_POINTS = 300


@dataclass(frozen=True, eq=False)
class Evaluation:
    roc_auc: float
    average_precision: float
    precision_at_n: float  # among the top n rows, n being the number of known outliers
    # The curves, as the cut moves down the ranking.
    recall: Floats
    precision: Floats
    false_alarm_rate: Floats

    @property
    def measures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in MEASURES}


def can_evaluate(labels: Bools | None) -> bool:
    return labels is not None and bool(labels.any()) and not labels.all()


def evaluate(scores: Floats, labels: Bools | None) -> Evaluation | None:
    """None unless the labels hold both outliers and ordinary rows."""
    if labels is None or not can_evaluate(labels):
        return None
    from sklearn.metrics import auc, roc_curve  # slow to import

    false_alarm_rate, recall, _ = roc_curve(labels, scores, drop_intermediate=False)
    outliers = int(labels.sum())
    hits = recall * outliers
    flagged = hits + false_alarm_rate * (len(labels) - outliers)
    precision = hits[1:] / flagged[1:]
    precision = np.r_[precision[0], precision]
    drawn = np.arange(len(recall))
    if len(drawn) > CURVE_POINTS:  # keep points that are evenly spaced along the curves
        length = recall + false_alarm_rate + np.abs(np.diff(precision, prepend=0)).cumsum()
        drawn = np.unique(np.searchsorted(length, np.linspace(length[0], length[-1], CURVE_POINTS)))
    return Evaluation(
        roc_auc=float(auc(false_alarm_rate, recall)),
        average_precision=float(np.diff(recall) @ precision[1:]),
        precision_at_n=float(np.interp(outliers, flagged, recall)),
        recall=recall[drawn],
        precision=precision[drawn],
        false_alarm_rate=false_alarm_rate[drawn],
    )


def outcomes(flags: Bools, labels: Bools) -> dict[str, Bools]:
    return {"hits": flags & labels, "misses": ~flags & labels, "false_alarms": flags & ~labels}

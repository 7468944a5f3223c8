from ._base import Info, Paper
from ._gaussian import OneEllipse


class Mahalanobis(OneEllipse):
    """A row is outlying when it is far from the mean, given how the columns vary together."""

    info = Info(
        key="mahalanobis",
        name="Mahalanobis distance",
        family="Statistical",
        paper=Paper("Mahalanobis, 1936", "On the generalised distance in statistics"),
        thinks="It fits one ellipse to all rows and counts standard deviations from its centre. A "
        "row that breaks a correlation scores high even if each of its values is ordinary. Units "
        "and scaling make no difference.",
        fails="Outliers stretch the very ellipse that judges them, so a group of them hides. It "
        "cannot see a row between two clusters, and needs many more rows than columns.",
    )

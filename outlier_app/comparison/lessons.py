"""The experiments of the Learn page. A test holds each one to what its text claims."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode


@dataclass(frozen=True, kw_only=True)
class Lesson:
    key: str
    title: str
    question: str
    look_for: str
    dataset: str
    contenders: tuple[str, ...]
    top: int
    more: Mapping[str, str] = field(default_factory=dict)  # further settings in the address

    @property
    def address(self) -> str:
        query = {
            "dataset": self.dataset,
            "detector": ",".join(self.contenders),
            "top": self.top,
            **self.more,
            "lesson": self.key,
        }
        return f"/compare?{urlencode(query, safe=',:=')}"


_LESSONS = (
    Lesson(
        key="scaling",
        title="Scaling on and off",
        question="Can the units of a column decide which rows are outliers?",
        look_for="Here x spreads over four times as wide as y. Unscaled, distance is nearly all "
        "x, and the three flags go to the far left and right. Scaled, y counts as much, and the "
        "two highest points are flagged.",
        dataset="random",
        contenders=("knn:scale=none", "knn"),
        top=3,
    ),
    Lesson(
        key="densities",
        title="k-means against LOF",
        question="Is far the same distance in a tight cluster as in a loose one?",
        look_for="k-means uses one ruler everywhere: it flags the rim of the loose cluster and "
        "misses all three strays beside the tight one. LOF compares each point with its own "
        "neighbours, and ranks the strays first.",
        dataset="two_densities",
        contenders=("kmeans_euclidean:n_clusters=2", "lof"),
        top=3,
    ),
    Lesson(
        key="fuzzy",
        title="k-means against fuzzy",
        question="What happens when outliers get a cluster of their own?",
        look_for="Plain k-means (A) spends a centre on the four giants, which then look ordinary. "
        "Fuzzy c-means (B) has a noise cluster to put them in, keeps both centres on the main "
        "band, and flags all four. So does k-means once it sets tiny clusters aside (C), as it "
        "does by default here.",
        dataset="stars",
        contenders=(
            "kmeans_euclidean:n_clusters=2:min_cluster_size=1",
            "fuzzy_cmeans:n_clusters=2:min_cluster_size=1",
            "kmeans_euclidean:n_clusters=2",
        ),
        top=4,
    ),
    Lesson(
        key="relation",
        title="Autoencoder against isolation forest",
        question="Is an outlier an extreme value, or a broken relation?",
        look_for="With one hidden unit the autoencoder learns how brain grows with body, and "
        "flags the three dinosaurs, which break that rule. The isolation forest cuts one column "
        "at a time and prefers the ends of the line: it flags the mouse, which keeps to the rule.",
        dataset="animals",
        contenders=("autoencoder:n_hidden=1", "iforest"),
        top=3,
    ),
    Lesson(
        key="between",
        title="A point between two clusters",
        question="Can the most average row be the outlier?",
        look_for="The lone point sits at the mean of both columns. Mahalanobis distance and ECOD "
        "look for outliers on the outside, and rank it last of all. LOF asks whether it has "
        "company, and ranks it first.",
        dataset="between",
        contenders=("mahalanobis", "ecod", "lof"),
        top=1,
    ),
    Lesson(
        key="masking",
        title="Masking",
        question="Can outliers hide one another?",
        look_for="Fourteen outliers stretch the mean and covariance towards themselves, so under "
        "Mahalanobis distance only row 14 stands clear, and three miss the top fourteen. MCD "
        "measures from the tightest half of the table: all fourteen score over ten times as high "
        "as any other row.",
        dataset="hbk",
        contenders=("mahalanobis", "mcd"),
        top=14,
        more={"view": "pca"},
    ),
    Lesson(
        key="neighbours",
        title="How many neighbours?",
        question="When is a small group a cluster, and when is it four outliers?",
        look_for="With three neighbours, the four giants vouch for one another and none is "
        "flagged. With ten, each must also be compared with the main band, and they rank first "
        "to fourth. The sweep below shows where it turns.",
        dataset="stars",
        contenders=("lof:n_neighbors=3", "lof:n_neighbors=10"),
        top=4,
        more={"sweep": "1.n_neighbors"},
    ),
    Lesson(
        key="rhythm",
        title="A series and its rhythm",
        question="Is a quiet day odd, or is it just Saturday?",
        look_for="Far fewer flights leave New York on Saturdays. k-NN knows no weekdays: it flags "
        "five Saturdays in the first weeks of the year, and misses Christmas. Automatic learns "
        "the week, and finds the blizzard of 8 and 9 February, Thanksgiving and Christmas. "
        "Open Explore to see its line and band.",
        dataset="flights",
        contenders=("knn", "auto"),
        top=9,
    ),
)

LESSONS = {lesson.key: lesson for lesson in _LESSONS}

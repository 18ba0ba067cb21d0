"""A name for a track, by a vote of its views. When they disagree it has none."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from importlib.util import find_spec

from oddwatch.arrays import Box, Pixels
from oddwatch.errors import missing_extra
from oddwatch.features.boxes import area, covered, overlap
from oddwatch.objects.views import Detection, View
from oddwatch.paths import StrPath, as_text

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
_SURE = 0.7
_FITS = 0.3  # as an overlap
# A rider's track is the person's shape, but it is the bicycle that people ask about.
_RIDDEN = ("bicycle", "motorcycle")
_RIDDEN_INSIDE, _RIDDEN_SHARE = 0.5, 0.15


class Namer:
    def __init__(
        self, name: str, detect: Callable[[Pixels], list[Detection]], labels: set[str]
    ) -> None:
        self.name, self._detect, self.labels = name, detect, labels

    @classmethod
    def load(cls, objects: bool | StrPath, *, threads: int | None = None) -> Namer:
        """True is the default detector. Anything else is a name on the hub, or a folder."""
        check_installed()
        from oddwatch.objects.pretrained import Pretrained

        name = DEFAULT_DETECTOR if isinstance(objects, bool) else as_text(objects)
        detector = Pretrained(name, threads)
        return cls(name, detector, detector.labels)

    def __call__(self, views: Iterable[View]) -> str | None:
        """It takes no more views than it needs."""
        votes: Counter[str | None] = Counter()
        for view in views:
            votes[_vote(self._detect(view.picture), view.box)] += 1
            label, count = votes.most_common(1)[0]
            if count >= 3 or (count == votes.total() == 2 and label != "person"):
                return label
        named = [(label, count) for label, count in votes.most_common() if label]
        return named[0][0] if len(named) == 1 and named[0][1] >= 2 else None


def is_one_of(label: str, labels: Collection[str]) -> bool:
    """Whoever asks for people means those who ride, too."""
    return label in labels or (label in _RIDDEN and "person" in labels)


def check_installed() -> None:
    if not all(map(find_spec, ("timm", "torch", "transformers"))):
        raise missing_extra("objects", "Naming things needs a pretrained detector")


def _vote(detections: list[Detection], box: Box) -> str | None:
    sure = [one for one in detections if one.score >= _SURE]
    for one in sure:
        is_inside = covered(one.box, box) > _RIDDEN_INSIDE
        if (
            one.label in _RIDDEN
            and is_inside
            and _RIDDEN_SHARE * area(box) < area(one.box) < 3 * area(box)
        ):
            return one.label
    fitting = [one for one in sure if overlap(one.box, box) >= _FITS]
    best = max(fitting, key=lambda one: one.score * overlap(one.box, box), default=None)
    return best.label if best else None

"""What `hvparse.evaluate` returns: an analysis that can write itself as JSON or as a page."""

from collections.abc import Iterable
from typing import Any

from hvparse.scoring.analysis import USUAL_PRECISIONS, Analysis


class Evaluation(Analysis):
    """Scores by name, with the analysis that `hvparse eval` shows. It draws itself in Jupyter."""

    def as_json(self, precisions: Iterable[float] = USUAL_PRECISIONS) -> dict[str, Any]:
        """What `eval --json` prints, with a threshold for each of `precisions` that has one."""
        thresholds = [
            {"precision": precision, **cutoff._asdict(), "recall": self.recall_at(cutoff)}
            for precision in precisions
            if (cutoff := self.threshold(precision))
        ]
        return {
            "sentences": self.sentences,
            "trained_on": self.trained_on,
            **self.summary,
            "exact_match_interval": self.interval,
            "calibration_error": self.calibration_error,
            "thresholds": thresholds,
            "behaviour": self.behaviour and self.behaviour.as_json(),
            "concepts": {label: score._asdict() for label, score in self.concepts.items()},
            "confusions": [confusion._asdict() for confusion in self.confusions],
        }

    def to_html(self, title: str = "", precisions: Iterable[float] = USUAL_PRECISIONS) -> str:
        """One self-contained page."""
        from hvparse.scoring.report import page  # Jinja is loaded only for a report.

        return page(self, title, precisions)

    def _repr_html_(self) -> str:
        from hvparse.scoring.report import frame

        return frame(self)

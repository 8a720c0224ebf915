"""What a nested run would do."""

import json

from ._translate import PathName


class Plan:
    """The design, the candidates and the number of fits. It prints as `--dry-run` does."""

    #: The number of fits, in all the loops together.
    fits: int
    #: Each candidate's model and settings, as text.
    candidates: list[str]
    #: What is known before any fit.
    notes: list[str]
    #: For nestcv's own families, the time on one core. It may be out by a factor of two or three.
    core_seconds: float | None
    #: For nestcv's own families, how the columns were read.
    reading: str | None
    #: Which path would run, and why not the native one.
    path: PathName
    path_reason: str | None

    def __init__(
        self,
        text: str,
        as_json: str,
        path: PathName,
        path_reason: str | None,
        reading: str | None,
    ) -> None:
        self._text, self._json = text, as_json
        self.path, self.path_reason, self.reading = path, path_reason, reading
        outline = json.loads(as_json)
        self.fits = outline["design"]["fits"]
        self.notes = [note["message"] for note in outline["notes"]]
        self.core_seconds = outline["forecast"] and outline["forecast"]["core_seconds"]
        self.candidates = []
        for candidate in outline["candidates"]:
            settings = (f"{name}={value}" for name, value in candidate["params"].items())
            self.candidates.append(" ".join([candidate["model"], *settings]))

    def to_json(self) -> str:
        """The plan, in the layout of the command line's `--dry-run --json`."""
        return self._json

    def __repr__(self) -> str:
        because = f", because {self.path_reason}" if self.path_reason else ""
        parts = [self._text.rstrip(), self.reading, f"Path: {self.path}{because}."]
        return "\n\n".join(part for part in parts if part)

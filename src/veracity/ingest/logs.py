"""Find each recording's behavioural log, and give its trials the values of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from veracity.errors import VeracityError
from veracity.ingest.found import Columns
from veracity.ingest.join import Join, Unjoined
from veracity.ingest.labels import Matcher
from veracity.ingest.log_file import LogFile, group
from veracity.ingest.sidefiles import as_matched
from veracity.io.files import find_beside
from veracity.io.settings import Log, Recordings


@dataclass
class Logs:
    folder: Path
    layout: Recordings
    settings: Log
    matcher: Matcher
    notes: list[str] = field(default_factory=list)
    _files: dict[Path, LogFile] = field(default_factory=dict)  # one log may serve every recording

    def join(self, recordings: Sequence[Unjoined], *, is_whole: bool) -> list[Columns]:
        """For each recording, the log's columns with a value for each trial, which is "" where it has no row.

        What is left over can be judged only if the study `is_whole`, for an observer may have several recordings.
        """
        logs = [self._log_of(recording) for recording in recordings]
        observers: dict[tuple[Path, str], tuple[LogFile, str, list[tuple[Unjoined, list[int]]]]] = {}
        for recording, log in zip(recordings, logs, strict=True):
            if log is None:
                continue
            for (name,), trials in group([recording.names["observer"]], range(len(recording.rows))).items():
                _, _, members = observers.setdefault((log.path, as_matched(name)), (log, name, []))
                members.append((recording, trials))
        for log, name, members in observers.values():
            if any(recording.is_wanted[trials].any() for recording, trials in members):
                join = Join(log, name, members)
                join.match()
                self.notes += join.check() if is_whole else []
        return [log.values_in(each.rows) if log else {} for each, log in zip(recordings, logs, strict=True)]

    def _log_of(self, recording: Unjoined) -> LogFile | None:
        """An observer who is left out needs none."""
        shared = {role: names[0] for role, names in recording.names.items() if len(set(names)) == 1}
        found = recording.found
        try:
            path = find_beside(self.folder, found.path, self.settings.file, shared | found.in_path)
            if path not in self._files:
                self._files[path] = LogFile.read(path, self.matcher, self.layout, self.settings)
                self.notes += self._files[path].notes
        except VeracityError:
            if recording.is_wanted.any():
                raise
            return None
        return self._files[path]

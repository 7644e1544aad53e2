"""Where a project keeps its parameters, its study's description and what it has parsed."""

from dataclasses import dataclass
from pathlib import Path

from veracity.errors import VeracityError
from veracity.params import DataParams, Params, defaults
from veracity.recordings import local_folder, workspace

PARSED = Path("data/.parsed")


@dataclass(frozen=True)
class Project:
    root: Path
    params: Params

    @classmethod
    def here(cls) -> "Project | None":
        """The project that the command is run in, if any."""
        root = Path()
        if not ((root / "params.yaml").is_file() and (root / "stages").is_dir()):
            return None
        return cls(root, defaults().changed(Params.read(root / "params.yaml")))

    @classmethod
    def required(cls) -> "Project":
        """The same, for a command that has no use elsewhere."""
        if project := cls.here():
            return project
        raise VeracityError("there is no project here: run this in the folder that holds params.yaml")

    @property
    def data_dir(self) -> str:
        """The study's folder, as params.yaml gives it."""
        self.params.typed("data", DataParams)
        return str(self.params["data"]["dir"])

    @property
    def recordings(self) -> Path:
        """The study's folder on this computer."""
        return local_folder(workspace() / self.root, self.data_dir)

    @property
    def settings(self) -> Path | None:
        """The project's own study.yaml; None where the one beside the recordings applies."""
        study = self.params.typed("data", DataParams).study
        return self.root / study if study else None

    @property
    def parsed(self) -> Path:
        """Where files that were parsed are kept, outside git, so that they are not parsed again."""
        return workspace() / self.root / PARSED

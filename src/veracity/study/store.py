"""A study on disk between stages: Parquet tables and a small JSON description."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.study.trials import EYES, NAMES, Study


def save_study(study: Study, folder: Path) -> None:
    study.trials.to_parquet(folder / "trials.parquet", index=False)
    if study.features is not None:
        study.features.to_parquet(folder / "features.parquet", index=False)
    description = {"name": study.name, "rate": study.rate, "simulated": study.simulated, "notes": study.notes}
    (folder / "study.json").write_text(json.dumps(description, indent=2) + "\n", newline="\n")


def load_study(folder: Path) -> Study:
    return Study(
        trials=pd.read_parquet(folder / "trials.parquet"),
        features=load_features(folder),
        **json.loads((folder / "study.json").read_text()),
    )


def load_features(folder: Path) -> pd.DataFrame | None:
    path = folder / "features.parquet"
    return pd.read_parquet(path) if path.exists() else None


def hash_trials(study: Study) -> str:
    """Equal for two studies when their trials and feature tables are."""
    digest = hashlib.sha256(json.dumps(study.trials[list(NAMES)].to_numpy().tolist()).encode())
    for eye in EYES:
        for trace in study.trials[eye]:
            # Single precision hides the last digit, in which processors may differ. Zero is never a sample.
            digest.update(np.nan_to_num(trace).astype("<f4").tobytes() + b"|")
    if study.features is not None:
        digest.update(study.features.to_csv(index=False, lineterminator="\n").encode())
    return digest.hexdigest()

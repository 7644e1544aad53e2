"""Put the finished stages' outputs into DVC's run cache, so that settings that have run before need not run again.

These outputs hold values of single trials and are never pushed. Were they `push: false`, a colleague's `dvc pull`
would fail for the lack of them, so they are `cache: false`. DVC restores such outputs from its run cache as it does
any others, but `dvc repro` does not put them there.
"""

import signal

from stages.paths import PLAN


def main() -> None:
    from dvc.repo import Repo

    with Repo() as repo, repo.lock:
        for stage in repo.index.stages:
            is_ours = (PLAN / f"{stage.addressing}.json").is_file()
            if is_ours and stage.addressing != "report" and not stage.changed():
                repo.stage_cache.save(stage)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is left half done, so Ctrl-C needs no traceback
    main()

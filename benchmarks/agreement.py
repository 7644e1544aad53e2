"""Do the compiled kernels and torch reach the same accuracy over all of the paper protocol's fits?"""

import veracity as vr
from benchmarks.common import print_table, real


def main() -> None:
    study, rows = real("anger"), []
    for name in ("lstm", "fcnn"):
        ours, theirs = (
            vr.cross_validate(
                study, name, "paper", {"run.device": device}, progress=f"{name}, {device}"
            ).fold_accuracies
            for device in ("cpu", "torch-cpu")
        )
        # Both paths get the same folds, so only the rounding that training magnifies sets them apart.
        error = (ours - theirs).std(ddof=1) / len(ours) ** 0.5
        rows.append([f"`{name}`", len(ours), f"{ours.mean():.4f}", f"{theirs.mean():.4f}", f"{error:.4f}"])
    print_table(["Model", "Fits", "Compiled", "Torch", "Standard error of the difference"], rows)


if __name__ == "__main__":
    main()

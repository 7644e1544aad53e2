"""Do the compiled kernels and torch reach the same accuracy over all of the paper protocol's fits?"""

from benchmarks.common import PARAMS, prepared, print_table, procedure, real
from veracity.evaluation.scores import fold_accuracies
from veracity.models.registry import build_model


def main() -> None:
    dataset, rows = prepared(real("anger"), "paper"), []
    for name in ("lstm", "fcnn"):
        model = build_model(name, PARAMS)
        examples = model.examples(dataset, "paper")
        ours, theirs = (
            fold_accuracies(procedure(device=device).cross_validate(model, examples, "paper", f"{name}, {device}"))
            for device in ("cpu", "torch-cpu")
        )
        # Both paths get the same folds, so only the rounding that training magnifies sets them apart.
        error = (ours - theirs).std(ddof=1) / len(ours) ** 0.5
        rows.append([f"`{name}`", len(ours), f"{ours.mean():.4f}", f"{theirs.mean():.4f}", f"{error:.4f}"])
    print_table(["Model", "Fits", "Compiled", "Torch", "Standard error of the difference"], rows)


if __name__ == "__main__":
    main()

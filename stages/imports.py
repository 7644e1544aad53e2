"""The project's own modules that a module imports, directly or not, found without running any."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from veracity.location import LIBRARY, PIPELINE
from veracity.provenance import hash_files


def hash_imports(*modules: str) -> dict[str, str]:
    """A hash of each one's source. Modules of other packages are left out."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found and (path := source_of(module)):
            found[module] = path
            waiting += _imports_of(path, module)
    # Our packages' own files hold only names, and a new model's name should retrain no other.
    wanted = [name for name in sorted(found) if not (name.startswith("veracity") and found[name].stem == "__init__")]
    return {module: hash_files({module: found[module].read_bytes()}) for module in wanted}


@cache
def source_of(module: str) -> Path | None:
    roots = [LIBRARY.parent] if module.partition(".")[0] == "veracity" else [Path("src"), Path(), PIPELINE]
    stem = module.replace(".", "/")
    paths = (root / name for root in roots for name in (f"{stem}.py", f"{stem}/__init__.py"))
    return next((path for path in paths if path.is_file()), None)


@cache
def _imports_of(path: Path, module: str) -> list[str]:
    package = module.split(".")[: None if path.name == "__init__.py" else -1]
    return list(_walk(ast.parse(path.read_bytes(), path), package))


def _walk(node: ast.AST, package: list[str]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package[: len(package) + 1 - node.level] if node.level else []
        base = ".".join([*above, *filter(None, [node.module])])
        yield from (base, *(f"{base}.{each.name}" for each in node.names))
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _walk(child, package)

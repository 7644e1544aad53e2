"""The templates in the folder beside this file. Every value that one prints is escaped."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined, Template


def environment(finalize: Callable[[object], object] | None = None) -> Environment:
    """Values are escaped for HTML, unless `finalize` has made `Markup` of them."""
    return Environment(
        loader=PackageLoader(__package__, "templates"),
        undefined=StrictUndefined,
        autoescape=True,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def html_template(name: str) -> Template:
    templates = environment()
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(name)

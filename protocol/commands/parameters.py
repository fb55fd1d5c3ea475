"""The settings table over GTP."""

from ...engine.declarations import Declaration, unknown_name
from .table import Context, command


@command("param [NAME [VALUE]]")
def param(context: Context, name: str | None = None, value: str | None = None) -> str:
    """List all settings as `[type] name value`, show one value, or set it."""
    session = context.engine.session
    values, declarations = session.settings.values(), session.settings.declarations()
    if name is None:
        return "\n".join(
            f"[{_type_word(declarations[name])}] {name} {_text(value)}"
            for name, value in values.items()
        )
    if name not in values:
        raise unknown_name("parameter", name, values)
    if value is None:
        return _text(values[name])
    session.settings = session.settings.updated({name: value})
    context.prepare_in_background()
    return ""


def _type_word(declaration: Declaration) -> str:
    """The types that HexGui and GoGui draw a control for."""
    return "bool" if isinstance(declaration.default, bool) else "string"


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value).removesuffix(".0")

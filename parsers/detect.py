"""Decide from a document's content which parser reads it."""

from collections.abc import Generator
from contextlib import contextmanager

from polars.exceptions import PolarsError

from ..model import InputError, UnknownFormatError, UsageError
from .format import Format
from .input import Document
from .registry import FORMATS, LAST_RESORTS

FORMAT_NAMES = tuple(format.name for format in FORMATS + LAST_RESORTS)


def format_named(name: str) -> Format:
    for format in FORMATS + LAST_RESORTS:
        if format.name == name.lower():
            return format
    raise UsageError(f'no format is called "{name}"; choose from {", ".join(FORMAT_NAMES)}')


def detect(doc: Document) -> list[Format]:
    """The formats that claim a document: one, unless a post quotes several tools."""
    excerpt = doc.excerpt()
    claims = (excerpt and _claims(excerpt)) or _claims(doc)
    claims = claims or [format for format in LAST_RESORTS if format.claims(doc)][:1]
    if claims:
        return claims
    if doc.starts_as_json:
        # JSON that was cut before its telling keys deserves the position, not "unknown".
        _ = doc.json_values
    raise UnknownFormatError(
        f"is not a report that edgetui knows; it reads {', '.join(FORMAT_NAMES)}"
    )


def _claims(doc: Document) -> list[Format]:
    claims: list[Format] = []
    for format in FORMATS:
        if format.claims(doc):
            claims.append(format)
            if format.exclusive or doc.starts_as_json:
                break
    return claims


@contextmanager
def damage_as_error(format: Format) -> Generator[None]:
    """Report a file whose structure is not its format's, such as a list where a number belongs.

    This saves each parser from checking the type of every JSON value that it touches.
    """
    try:
        yield
    except KeyError as error:
        raise InputError(f"is a damaged {format.name} report: {error} is missing") from error
    except (
        ArithmeticError,
        AttributeError,
        IndexError,
        PolarsError,
        TypeError,
        ValueError,
    ) as error:
        detail = str(error).partition("\n")[0][:120]
        cause = f"is a damaged {format.name} report: a value has the wrong type ({detail})"
        raise InputError(cause) from error

"""The text of HTML and XML files, without their tags."""

import re
from xml.etree import ElementTree

from firth.errors import InvalidValueError, MissingPackageError

SUFFIXES = (".html", ".htm", ".xhtml", ".xml")
# XHTML's empty elements, which a parser of HTML would let run to the end of the page.
_EMPTY = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>")


def text_of(markup: str, label: str, suffix: str, unit: str) -> str:
    """Return the text. Each block of HTML is a paragraph, or a line if that is the unit."""
    if suffix == ".xml":
        try:  # XML does not say which elements are inline, so every tag ends a word
            return " ".join(ElementTree.fromstring(markup.lstrip()).itertext()).strip()
        except ElementTree.ParseError as error:
            raise InvalidValueError(f"{label} is not well-formed XML: {error}") from None
    try:
        from resiliparse.extract.html2text import extract_plain_text
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f"{label} is an HTML file, which needs resiliparse: pip install resiliparse", error.name
        ) from error
    text = extract_plain_text(_EMPTY.sub("", markup), list_bullets=False, alt_texts=False)
    return ("\n" if unit == "line" else "\n\n").join(filter(None, map(str.strip, text.split("\n"))))

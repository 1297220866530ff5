"""Finding a font that has the characters of the user's labels."""

from functools import cache

from matplotlib import font_manager, ft2font


def families_for(characters: set[str], families: list[str]) -> list[str]:
    """The given font families, then installed ones until the characters are covered. matplotlib warns of the rest."""
    missing = {ord(character) for character in characters if not character.isascii()}
    chosen = list(families)
    if missing:
        missing -= _characters_of(font_manager.findfont(font_manager.FontProperties(family=families)))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.weight != 400, font.name)):
        if not missing:
            break
        # The last-resort font has a box for every character.
        if "Last Resort" not in font.name and missing & _characters_of(font.fname):
            missing -= _characters_of(font.fname)
            chosen.append(font.name)
    return chosen


@cache
def _characters_of(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()

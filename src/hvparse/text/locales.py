"""Language codes, as Babel's locales."""

import babel
import babel.core

from hvparse.errors import InputError, excerpt

_SAME_LANGUAGE = {"nb": "no"}


def locale_of(code: str) -> babel.Locale:
    """A region that CLDR lacks for the language, as in "en-BR", is ignored."""
    name = code.replace("-", "_") if isinstance(code, str) else ""
    for candidate in (name, name.split("_")[0]):
        try:
            return babel.Locale.parse(candidate)
        except (ValueError, babel.UnknownLocaleError):
            continue
    raise InputError(
        f"there is no language {excerpt(str(code))}; give a code such as en, de, es-MX or zh-TW"
    )


def region_of(locale: babel.Locale) -> str:
    likely = babel.core.get_global("likely_subtags")
    full = likely.get(str(locale)) or likely.get(locale.language, "")
    return locale.territory or str(full.rpartition("_")[2])


def language_of(locale: babel.Locale) -> str:
    return _SAME_LANGUAGE.get(locale.language, locale.language)


def decimal_mark(locale: babel.Locale) -> str:
    return "," if locale.number_symbols["latn"]["decimal"] == "," else "."

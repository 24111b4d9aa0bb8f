"""Text as the keyword index holds it, and as a query is matched against that.

A change here changes what is indexed, and so needs a new format of the index.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Chinese, Japanese, Korean, Thai, Lao, Tibetan, Burmese and Khmer, where spaces part no words.
_UNSPACED = "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\u0e01-\u0fff\u1000-\u109f\u1780-\u17d3"
# The vowel signs of India's scripts are marks, which `\w` leaves out.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+(?:(?:[.:-]|::){_LETTER}+)*")
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^_A-Z.:-]+")
# Accents, Hebrew's and Arabic's vowel marks, and characters that only shape the text.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    "\u00ad\u200b-\u200f\u2060\ufe0f]"
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"ی": "ي", "ى": "ي", "ک": "ك"}
)
_SYMBOL = r"[-+*/%<>=!&|^~?:@#$.]"
_OPERATOR = re.compile(rf"(?<!{_SYMBOL}){_SYMBOL}{{2,4}}(?!{_SYMBOL})|(?<=`){_SYMBOL}(?=`)")
_MARKED_NAME = re.compile(
    rf"(?<![\w)])(?<![\w)]`)(?<!{_SYMBOL})(--?|[$@#.%]|__?)([A-Za-z][\w-]*)"
    r"|\b([A-Za-z]\w*)(\+\+|#|[!?](?=[`(]))"
)
# Most tokens are one word among brackets and quotes, and need no search for symbols.
_SIMPLE = re.compile(r"""[\[(`'"]*([a-z\d]\w*+(?:[.-]\w++)*+)[\])(`'"]*[,.:;]?""", re.A | re.I)
_MARKUP = re.compile(r"```.*|#+|-{3,}|\.+")
_BOLD = re.compile(r"^\W*?\*\*+(?=[\w`\[])(?<!`\*\*)|(?<=[^\s*])(?<!^`)\*\*+(?=[.,:;)]*$)")
_LINK_TARGET = re.compile(r"\]\([a-z][a-z0-9+.-]*:[^\s()]*\)")


class Word(NamedTuple):
    parts: list[str]  # an identifier's parts, or the pairs of characters in a script without spaces
    is_unspaced: bool
    inner: tuple[str, ...] = ()  # each identifier within a dotted name, as one term

    @property
    def whole(self) -> list[str]:
        """An identifier as one term."""
        return ["".join(self.parts)] if len(self.parts) > 1 and not self.is_unspaced else []


def unmarked(text: str) -> str:
    """In one Unicode form, and without the marks that people leave out as they type."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFKD", text)))


def folded(text: str) -> str:
    return text.lower() if text.isascii() else unmarked(text.casefold()).translate(_PLAIN_LETTERS)


def words_of(text: str) -> list[Word]:
    return [word for word in map(_word, _WORD.findall(unmarked(text))) if word.parts]


def _word(text: str) -> Word:
    steps = re.split("[.:-]+", text)
    inner = [whole for step in steps for whole in _in_parts(step).whole] if steps[1:] else []
    return _in_parts(text)._replace(inner=tuple(inner))


def _in_parts(text: str) -> Word:
    if text.isascii():
        return Word([part.lower() for part in _PART.findall(text)], is_unspaced=False)
    if re.match(f"[{_UNSPACED}]", text):
        return Word([text[at : at + 2] for at in range(len(text))], is_unspaced=True)
    return Word([part for part in re.split("[_.:-]+", folded(text)) if part], is_unspaced=False)


def symbols_of(token: str) -> list[str]:
    """A term for each operator, and each name with a symbol at its edge, such as C++ or $ref."""
    names = ("".join(groups) for groups in _MARKED_NAME.findall(token))
    found = [*_OPERATOR.findall(token), *names]
    return [f"0{symbol.lower().encode().hex()}" for symbol in found]


def indexed_text(markdown: str) -> str:
    """The text's terms, with spaces between them."""
    return " ".join(map(_terms_of_token, _LINK_TARGET.sub("]", markdown).split()))


@lru_cache(maxsize=150_000)
def _terms_of_token(token: str) -> str:
    if simple := _SIMPLE.fullmatch(token):
        return _terms_of_word(simple[1])
    if _MARKUP.fullmatch(token):
        return ""
    token = unmarked(token.replace("\\", ""))
    terms = list(map(_terms_of_word, _WORD.findall(token)))
    return " ".join(terms + symbols_of(_BOLD.sub("", token) if "**" in token else token))


@lru_cache(maxsize=100_000)
def _terms_of_word(text: str) -> str:
    word = _word(text)
    return " ".join([*word.parts, *word.whole, *word.inner])

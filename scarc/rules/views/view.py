"""The record of a view: all that the other stages know of it."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from scarc.rules.values import Json, text_of

if TYPE_CHECKING:
    from typing import Protocol

    class Spellings(Protocol):
        """The module that makes up texts for a view. These are guesses, for examples."""

        def respellings(self, text: str, /) -> Iterator[str]:
            """Other texts that the view reads in the same way."""

        def carrying(self, text: str, other: str, /) -> Iterator[str]:
            """Texts that hold `other` too, where it adds little to what the view reads."""

    class Rendering(Spellings, Protocol):
        """The same, for a view that has fields."""

        UNREADABLE_TEXT: str

        def render(self, records: list[dict[str, Json]], coin: "Coin", /) -> str:
            """A text that has these fields."""
else:
    Rendering = object  # a quoted name in a named tuple would start the compiler, slowing a hook


# Says whether to do a thing, given what a plain example does.
Coin: TypeAlias = Callable[[bool], bool]


class Field(NamedTuple):
    """One field of what a view gives."""

    about: str  # a line of Markdown, for the editor
    noun: str = ""  # its name in a sentence; by default "NAME of SUBJECT"
    type: Literal["string", "number", "bool", "any"] = "string"
    is_list: bool = False

    # What a proof may assume. `tests/prover/proof/test_domains.py` tries each on real input.
    shape: str = ""  # a pattern that every value matches
    case: Callable[[str], str] | None = None  # changes no value
    may_be_unreadable: bool = False  # undecided in a record that was only partly read
    candidates: str = ""  # there it is Unreadable; fields with one name here have the same ones
    only_where: tuple[str, tuple[str, ...]] | None = None  # that other field is one of these
    undashed_of: str = ""  # a part of that list, in order, with each value that has no dash
    implies: Callable[[str], tuple[str, ...]] | None = None  # values that come with a value
    level: int = 1  # of the language that brought it: an older gate would find it absent

    # For the checker: a pattern of texts that it never is, why, and what to write.
    never: tuple[str, str, str] | None = None

    # For examples: plain values, and whether an example always or sometimes has one.
    fillers: tuple[str, ...] = ()
    in_examples: Literal["always", "usually", "sometimes", "on demand"] = "on demand"


class View(NamedTuple):
    """A way to read a value. Its reader and its rendering are imported when first used."""

    about: str
    gives: Literal["string", "number", "record", "records"]
    fields: Mapping[str, Field] = {}
    reader: Callable[[], Callable[[str], Json]] | None = None  # which may fail to read
    rendering: Callable[[], Rendering] | None = None
    takes_lists: bool = False  # whether it may see a list whole, and not an element at a time


def words_in(record: Mapping[str, Json], field: str) -> list[str]:
    """A field's values as texts, for a rendering."""
    value = record.get(field)
    return [
        text_of(one) for one in (value if isinstance(value, list) else [value]) if one is not None
    ]

"""Meanings drawn as trees of text, and as HTML."""

import html
import itertools
import unicodedata
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hvparse.trees.meaning import Concept, Meaning, literal

Stretches = Collection[tuple[int, int, str]]
"""Parts of a text, each with its start, its end and its words."""


def draw(meaning: Meaning, text: str) -> list[tuple[str, str]]:
    """A row for each concept: its branch of the tree, and the words that it spans."""
    return list(_rows(meaning, text, ""))


def _rows(siblings: tuple[Concept, ...], text: str, indent: str) -> Iterator[tuple[str, str]]:
    for number, concept in enumerate(siblings, start=1):
        fork, trunk = ("└─ ", "   ") if number == len(siblings) else ("├─ ", "│  ")
        words = "" if concept.start is None else text[concept.start : concept.end]
        yield f"{indent}{fork}{concept._replace(children=())}", words
        yield from _rows(concept.children, text, indent + trunk)


_COLOURS = (210, 150, 35, 280, 185, 95, 55, 250)  # Hues; red is kept for mistakes.
STYLE = """
.hv{font:15px/1.35 system-ui,sans-serif;margin:.4em 0}
.hv-row{display:flex;flex-wrap:wrap;align-items:flex-end;justify-content:center;gap:.4em .3em}
.hv>.hv-row{justify-content:flex-start}
.hv-node{display:flex;flex-direction:column;min-width:0}
.hv-label{align-self:center;padding:0 .4em;border-radius:.4em;overflow-wrap:anywhere;
 font:600 12px/1.6 ui-monospace,monospace;background:hsl(var(--hue) 70% 50%/.22)}
.hv-node>.hv-row{position:relative;margin-top:5px;padding:3px 3px 0;border-radius:6px 6px 0 0;
 border:solid hsl(var(--hue) 60% 50%);border-width:1.5px 1px 0}
.hv-node>.hv-row:before{content:"";position:absolute;top:-6px;left:50%;height:5px;
 border-left:1.5px solid hsl(var(--hue) 60% 50%)}
.hv-words{white-space:pre-wrap;overflow-wrap:anywhere;min-width:0;padding:1px 2px}
.hv mark{color:inherit;border-radius:3px;background:hsl(var(--hue) 80% 55%/.25)}
.hv-aside{opacity:.75;font-size:13px;margin:.3em 0 0}
.hv-words.hv-aside{font-style:italic;margin:0;line-height:20px}
.hv u{text-decoration:underline wavy #e53935;text-underline-offset:3px;background:#e5393526}
.hv-bare>.hv-label{background:none;outline:1px dashed hsl(var(--hue) 60% 50%)}
.hv-bare>.hv-row{border-style:dashed}
.hv-label i{font:italic 11px system-ui,sans-serif}
.hv-node.hv-wrong{--hue:0}
.hv-wrong>.hv-label{color:#fff;background:#c62828}
.hv-wrong>.hv-row{border-style:dashed}
""" + "".join(f".hv-{number}{{--hue:{hue}}}" for number, hue in enumerate(_COLOURS))


def draw_html(
    meaning: Meaning,
    text: str,
    caption: str = "",
    wrong: Collection[int] = (),
    unexplained: Stretches = (),
    if_empty: str = "nothing in scope",
) -> str:
    """The tree above its highlighted words, for a page that has `STYLE`. All text is escaped.

    `wrong` marks concepts as mistakes, by their positions in `meaning.walk()`.
    `unexplained` marks stretches of the text.
    """
    numbers = itertools.count()

    def placed(concept: Concept) -> _Node:
        is_wrong = next(numbers) in wrong
        children = list(map(placed, concept.children))
        spans = [child.span for child in children if child.span]
        if concept.start is not None and concept.end is not None:
            spans.append((concept.start, concept.end))
        span = (min(spans)[0], max(end for _, end in spans)) if spans else None
        return _Node(concept, span, is_wrong, children)

    roots = list(map(placed, meaning))
    if len(roots) == 1 and meaning[0].value is None:
        span = (0, len(text)) if meaning[0].start is None else roots[0].span
        roots = [roots[0]._replace(span=span)]
    caption = " · ".join(filter(None, ["" if meaning else if_empty, caption]))
    below = f'<p class="hv-aside">{html.escape(caption)}</p>' if caption else ""
    roots = [root._replace(is_intent=root.concept.value is None) for root in roots]
    row = _row(roots, _Text(text, unexplained), (0, len(text)), "span")
    return f'<div class="hv" dir="{direction_of(text)}">{row}{below}</div>'


def draw_for_notebook(
    text: str, meanings: Iterable[tuple[Meaning, str]], unexplained: Stretches = ()
) -> str:
    """Each meaning with its caption. `unexplained` belongs to the first."""
    drawings = (
        draw_html(meaning, text, caption, unexplained=() if rank else unexplained)
        for rank, (meaning, caption) in enumerate(meanings)
    )
    return f"<style>{STYLE}</style>{''.join(drawings)}"


def direction_of(text: str) -> str:
    """`ltr` or `rtl`, by most of the letters. A browser would go by the first alone."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


class _Text(NamedTuple):
    content: str
    unexplained: Stretches

    def html(self, start: int, end: int) -> str:
        """Some words, escaped, with any that are unexplained underlined."""
        said = self.content[start:end]
        position = start + len(said) - len(said.lstrip())
        end = start + len(said.rstrip())
        parts = []
        for first, last, _ in sorted(self.unexplained):
            first = max(first, position)
            last = min(last, end)
            if first < last:
                parts.append(html.escape(self.content[position:first]))
                parts.append(
                    f'<u title="not explained">{html.escape(self.content[first:last])}</u>'
                )
                position = last
        return "".join(parts) + html.escape(self.content[position:end])


class _Node(NamedTuple):
    concept: Concept
    span: tuple[int, int] | None
    is_wrong: bool
    children: list["_Node"]
    is_intent: bool = False


def _row(nodes: list[_Node], text: _Text, span: tuple[int, int] | None, tag: str) -> str:
    """The nodes in the order of the text, with the words between them. Unspoken ones come last."""

    def words(start: int, end: int) -> str:
        said = text.html(start, end)
        return f'<{tag} class="hv-words">{said}</{tag}>' if said else ""

    position, end = span or (0, 0)
    cells = []
    for node in sorted(nodes, key=lambda node: node.span or (end, end)):
        start, stop = node.span or (end, end)
        cells += [words(position, start), _node(node, text)]
        position = max(position, stop)
    content = "".join([*cells, words(position, end)])
    content = content or ('<span class="hv-words hv-aside">no span</span>' if tag == "mark" else "")
    return f'<div class="hv-row">{content}</div>'


def _node(node: _Node, text: _Text) -> str:
    concept = node.concept
    repeats = node.span and concept.value == text.content[node.span[0] : node.span[1]]
    label = concept.label
    if concept.value is not None and not repeats:
        label += f"={literal(concept.value)}"
    colour = zlib.crc32(concept.label.encode(errors="replace")) % len(_COLOURS)
    is_bare = concept.value is None and not (node.children or node.is_intent)
    tag = "span" if concept.value is None else "mark"  # Only the words of a value are highlighted.
    classes = f"hv-node hv-{colour}" + " hv-wrong" * node.is_wrong + " hv-bare" * is_bare
    note = " <i>no value</i>" * is_bare
    return (
        f'<div class="{classes}">'
        f'<bdi class="hv-label">{html.escape(label)}{note}</bdi>'
        f"{_row(node.children, text, node.span, tag)}</div>"
    )

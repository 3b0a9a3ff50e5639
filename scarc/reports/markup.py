"""HTML built as a tree, so that text can never become markup."""

from xml.etree.ElementTree import Element, tostring

from scarc.terminal import printable


def element(
    tag: str, *children: Element | str | None, kind: str = "", **attributes: str
) -> Element:
    """`kind` is the class. Control and direction characters in text are spelled out."""
    node = Element(tag, attributes | ({"class": kind} if kind else {}))
    for child in children:
        if isinstance(child, Element):
            node.append(child)
        elif child and len(node):
            node[-1].tail = (node[-1].tail or "") + printable(child)
        elif child:
            node.text = (node.text or "") + printable(child)
    return node


def html_of(node: Element) -> str:
    return tostring(node, encoding="unicode", method="html")

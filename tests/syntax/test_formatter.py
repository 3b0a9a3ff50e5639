from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse


def formatted(text):
    return format_document(parse(text))


def test_the_layout():
    text = """import   "a" except x,y
    Tool t{a:string,b?:["x"|"y"],}   let @s=shell( a|b )// trailing
    // Documentation.
    Constraint r{// opening
    when(@s.program=="rm")block(t|u,x in[1,2,])


    // Why.
    risk L1 expect block{"a":[1,2]}with{ }}Constraint s{block(t)}"""
    assert formatted(text) == (
        'import "a" except x, y\n'
        'Tool t { a: string, b?: ["x" | "y"] }\n'
        "let @s = shell(a | b)  // trailing\n"
        "\n"
        "// Documentation.\n"
        "Constraint r {  // opening\n"
        '    when (@s.program == "rm")\n'
        "    block (t | u, x in [1, 2])\n"
        "\n"
        "    // Why.\n"
        "    risk L1\n"
        '    expect block {"a": [1, 2]} with {}\n'
        "}\n"
        "\n"
        "Constraint s {\n"
        "    block (t)\n"
        "}\n"
    )


def test_long_lines_are_wrapped():
    tests = " and ".join(f'argument_{number} == "some value"' for number in range(6))
    items = ", ".join(f'"item {number}"' for number in range(30))
    lines = formatted(f"Constraint r {{ when ({tests}) block (t, x in [{items}]) }}").splitlines()
    assert max(map(len, lines)) <= 100
    assert lines[1:4] == [
        "    when (",
        '        argument_0 == "some value"',
        '        and argument_1 == "some value"',
    ]


def test_a_declaration_with_an_error_stays_as_it_is():
    broken = "Constraint   a { block (t,   x = 1) }"
    assert formatted(f"{broken}\nlet   @a=1") == f"{broken}\n\nlet @a = 1\n"


def test_a_long_list_of_tools_is_wrapped():
    tools = [f"some_tool_{number}" for number in range(30)]
    text = format_document(parse(f"Constraint r {{ block ({' | '.join(tools)}) }}"))
    assert max(map(len, text.splitlines())) <= 100
    assert [tool.text for tool in parse(text).chunks[0].declarations[0].block.tools] == tools

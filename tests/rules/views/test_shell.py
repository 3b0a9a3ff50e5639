import subprocess

import pytest

from scarc.rules.views.shell.reader import UNREADABLE, read_script


def programs(script):
    return [command["program"] for command in read_script(script)]


def last(script):
    return read_script(script)[-1]


RUNS = {
    "a; b && c || d | e |& f & g\nh": "a b c d e f g h",
    "a &&\n  # why\n  b": "a b",
    "if a; then b; elif c; then d; else e; fi": "a b c d e",
    "while a; do b; done; until c\ndo d\ndone": "a b c d",
    "for x in $(a) rm; do b; done": "b a",
    "for ((i = 0; i < 3; i++)); do a; done": "a",
    "for x do a; done": "a",
    "case $x in rm|ls) a;; (b) c;& *) d\nesac": "a c d",
    "f() { a; }; function g { b; }; function h() ( c )": "a b c",
    "(a; (b)) && { c; }": "a b c",
    "((a; b); c)": "a b c",
    "[[ -f $(a) && x =~ ^(rm|ls)$ ]] && b": "a b",
    "(( x = $(a) << 2 )); echo $((1 + (2 * 3)))": "a echo",
    "x=$(a) y=(rm $(b)) c": "c a b",
    "declare -a x=(rm -rf)": "declare",
    'echo "${x:-$(a)}" `b \\`c\\``': "echo a b c",
    "echo $(case x in x) a;; esac)": "echo a",
    "diff <(a) >(b)": "diff a b",
    "! a | b": "a b",
    "time { a; }; time b": "a time b",
    "r\\\nm x; 'r'\"m\" x; $'\\x72m' x; \\rm x": "rm rm rm rm",
    "echo a#b; c # d": "echo c",
    "ls !(rm|b)": "ls",
    "cat <<A <<'B'; x\n$(a)\nA\n$(b)\nB\ny": "cat a x y",
    "cat <<-A\n\trm\n\tA\ny": "cat y",
    "git commit -m \"$(cat <<'EOF'\nDon't rm -rf (yet\nEOF\n)\" && a": "git cat a",
    "cat <<A | sudo bash\na\nA": "cat sudo bash a",
    "bash <<< 'a; b'": "bash a b",
    "bash script.sh <<A\nrm\nA": "bash",
    "bash -o pipefail -ec 'a | b' name": "bash a b",
    "eval 'a;' b": "eval a b",
    "trap 'a' EXIT; trap - EXIT": "trap a trap",
    "su - root -c 'a'": "su a",
    "sudo -u rm -E -- env -u X Y=1 nice -n 5 timeout -s KILL 5 a": "sudo env nice timeout a",
    "env -S 'a b'": "env env a",
    "xargs -0 -I {} -n1 sh -c 'a {}'": "xargs sh a",
    "find . -exec a {} \\; -o -execdir b + {} + -name rm": "find a b",
    "watch -n 1 'a | b'": "watch a b",
    "flock /tmp/l a; flock /tmp/l -c b": "flock a flock b",
    "uv run --with rm a": "uv a",
    "command -v rm; sudo -l rm; which rm": "command sudo which",
    "echo 'a; b' \"c; d\" | grep e": "echo grep",
    "echo done fi; a{b,c}": "echo a{b,c}",
}


@pytest.mark.parametrize(("script", "expected"), RUNS.items())
def test_finds_each_program_that_would_run(script, expected):
    assert programs(script) == expected.split()


@pytest.mark.parametrize(
    "script",
    [
        "a 'b",
        'a "b',
        "a $(b",
        "a `b",
        "a )",
        "if a; then b",
        "a |",
        "a &&",
        "a >",
        "fi",
        "; a",
        "a;; b",
    ],
)
def test_what_bash_rejects_is_unreadable(script):
    assert subprocess.run(["bash", "-n"], input=script.encode(), capture_output=True).returncode
    assert last(script)["args"] is UNREADABLE


def test_an_unreadable_script_stands_for_each_of_its_words():
    commands = read_script("echo 'x;/bin/rm>out")
    assert [command["program"] for command in commands] == ["echo", "x", "rm", "out"]
    assert commands[0]["writes"] == ["echo", "x", "/bin/rm", "out"]


def test_an_unreadable_inner_script_spoils_only_itself():
    first, *_, inner = read_script("""rm a; sh -c 'b "c'""")
    assert (first["args"], inner["args"]) == (["a"], UNREADABLE)


def test_fields():
    assert last("a | b | /bin/c -rf --mode=x 'p q' $X 2>&1 >o 2>>e &>all -- -z <<E\ntext\nE") == {
        "program": "c",
        "args": ["-rf", "--mode=x", "p q", "$X", "--", "-z"],
        "flags": ["-rf", "-r", "-f", "--mode"],
        "operands": ["p q", "$X", "-z"],
        "writes": ["o", "e", "all"],
        "stdin": "text\n",
        "upstream": ["a", "b"],
    }


@pytest.mark.parametrize(
    "script", ["{ a; b; } > f", "sudo b > f", "sh -c b >| f", "> f", "b >& f", "b 1<>f"]
)
def test_redirections_reach_what_runs(script):
    assert last(script)["writes"] == ["f"]


def test_a_digit_is_a_descriptor_only_if_it_touches_the_arrow():
    assert last("head -n 2 >f")["args"] == ["-n", "2"]
    assert last("head -n 2>f")["args"] == ["-n"]


def test_upstream_ends_with_its_pipeline():
    assert last("sudo curl x | (cd y; sh)")["upstream"] == ["sudo", "curl"]
    assert last("curl x | tee y; sh")["upstream"] == []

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
    "for x in $(a) rm; do b; done": "b b a",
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
    "echo 'a; b' | bash; printf '%s\\n' c d | sh": "echo bash a b printf sh c d",
    "(echo a; echo b) | sh; echo c | grep d | sh": "echo echo sh a b echo grep sh",
    "npx -y prisma@5 x; pnpm -C web drizzle-kit; yarn dlx a": "npx prisma pnpm drizzle-kit yarn a",
    "yarn install; pnpm rm -r x; npm run a": "yarn pnpm npm",
    "python3 -u -m pip; python -c a -m b; python a.py -m b": "python3 pip python python",
    "poetry run python -m a; bundle exec b": "poetry python a bundle b",
    "mise exec node@22 -- a; noglob b": "mise a noglob b",
    "git submodule foreach --recursive 'a; b'": "git a b",
    "ssh host a; docker exec box b": "ssh docker",
    "f() { a; f; }; f": "a f f a f",
    "echo done fi; a{b,c}": "echo ab",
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
    assert last(script)["args"].why == UNREADABLE.why


def test_an_unreadable_script_stands_for_each_of_its_words():
    commands = read_script("echo 'x;/bin/rm>out")
    assert [command["program"] for command in commands] == ["echo", "x", "rm", "out"]
    assert commands[0]["writes"] == ["echo", "x", "/bin/rm", "out"]


def test_an_unreadable_inner_script_spoils_only_itself():
    first, *_, inner = read_script("""rm a; sh -c 'b "c'""")
    assert (first["args"], inner["args"].why) == (["a"], UNREADABLE.why)


def test_fields():
    assert last("a | b | /bin/c -rf --mode=x 'p q' $X 2>&1 >o 2>>e &>all -- -z <<E\ntext\nE") == {
        "program": "c",
        "args": ["-rf", "--mode=x", "p q", "$X", "--", "-z"],
        "flags": ["-rf", "-r", "-f", "--mode"],
        "operands": ["p q", "$X", "-z"],
        "writes": ["o", "e", "all"],
        "stdin": "text\n",
        "upstream": ["a", "b"],
        "subcommand": "p q",
        "positionals": ["p q", "$X", "-z"],
        "options": ["--mode=x"],
        "line": "c -rf --mode=x p q $X -- -z",
        "executable": "/bin/c",
        "via": [],
        "env": [],
        "variables": ["X"],
        "folder": ".",
        "reads": [],
        "changes": ["o", "e", "all"],
        "overwrites": ["o", "all"],
        "downstream": [],
        "shown": False,
        "remote": [],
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


def of_x(script, field):
    """The field of each command whose program is `x`."""
    return [command[field] for command in read_script(script) if command["program"] == "x"]


FOLDERS = {
    "cd a && x": "a",
    "cd a; x": "a .",
    "cd a && b; x": "a .",
    "cd a || x": ".",
    "cd a || exit 1; x": "a",
    "cd a || { echo no; exit; }; x": "a",
    "if ! cd a; then exit; fi; x": "a",
    "if cd a; then x; else x; fi": "a .",
    "set -euo pipefail\ncd a\nx": "a",
    "set -e; cd a && b; x": "a .",
    "set -e; set +e; cd a; x": "a .",
    "mkdir -p a/b; cd a; x": "a",
    "(cd a && x); x": "a .",
    "{ cd a; } && x": "a",
    "cd a | b; cd c & x": ".",
    "echo $(cd a && x); x": "a .",
    "cd a && cd ../b/./c && x": "b/c",
    "cd /a && cd && x": "~",
    'cd "$HOME/.." && x': "~/..",
    "cd /a && cd /b && cd - && x": "/a",
    "pushd a && x && popd && x": "a .",
    'cd "$(mktemp -d)"; x': "/tmp/tmp.XXXXXXXXXX",
    'cd "$D" && x': "$D .",
    "D=$PWD; cd /a && cd $D && x": ".",
    "cd a && sh -c 'cd b && x' && x": "a/b a",
    "eval 'cd a' && x": "a",
    "env -C a x; sudo --chdir=/b x": "a /b",
    "f() { cd a || exit; }; f; x": "a",
    "for d in a b; do (cd $d && x); done": "a b",
    "exit; x": ".",
}


@pytest.mark.parametrize(("script", "expected"), FOLDERS.items())
def test_a_command_is_listed_for_each_folder_that_it_may_run_in(script, expected):
    assert of_x(script, "folder") == expected.split()


def test_an_option_before_the_subcommand_moves_the_command():
    assert last("cd a && git -C b -C c commit -C HEAD")["folder"] == "a/b/c"
    assert last("terraform -chdir=infra plan")["folder"] == "infra"


@pytest.mark.parametrize(
    "script",
    [
        'A=1 B="p q"; x $A "$B" $B ${A}z "${A:-no}" \'$A\' \\$A',
        "A=; x $A \"$A\" ''$A a$A",
        "A=a; A=$A/b; export C=$A/c; x $C",
        "A=' p  q '; x 1$A'2'",
        "x {a,b}{1..3} {a,b{c,d}}e {} {a} '{a,b}' \\{a,b} {c..a} a{,.bak}",
        "for a in 1 '2 3'; do for b in {4,5}; do x \"$a\" $b; done; done",
        "x $(echo a b) \"$(printf '%s-%s,' a b c)\" `echo -n c`",
        "x \"$(cat <<'E'\na $b\nE\n)\"",
        'A=(p "q r"); x "${A[@]}" ${A[@]}; for a in "${A[@]}"; do x "$a"; done',
        "A=1; (A=2); A=3 true; echo | A=4; x $A",
    ],
)
def test_words_are_expanded_as_bash_does(script):
    shown = subprocess.run(
        ["bash", "-c", f"x() {{ printf '%s\\0' \"$@\"; }}; {script}"],
        capture_output=True,
        text=True,
    )
    assert [word for args in of_x(script, "args") for word in args] == shown.stdout.split("\0")[:-1]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("x $A $HOME $(d)", [["$A", "$HOME", "$(d)"]]),
        ("x ${B:-c}/d", [["${B:-c}/d"], ["c/d"]]),
        ("A=1; read A; x $A", [["$A"]]),
        ("A=1; A=$(d); x $A", [["$A"]]),
        ("A=1; A=(2 3); x $A", [["$A"]]),
        ("A=1; sh -c 'x $A'; A=2 sh -c 'x $A'", [["$A"], ["2"]]),
        ("if a; then A=1; else A=2; fi; x $A", [["1"], ["2"]]),
        ("a && A=1; x $A", [["1"], ["$A"]]),
        ("A=1; while a; do x $A; A=$(d); done", [["1"], ["$A"]]),
        ('f() { x "$1"; }; f /; x $1', [["$1"], ["/"], ["$1"]]),
        ("cd a && x $PWD/b", [["$PWD/a/b"]]),
        ("ls | xargs x -r; echo a b | xargs -I% x % c", [["-r", "*"], ["a", "b", "c"]]),
        ("x {1..1000}", [["{1..1000}"]]),
    ],
)
def test_what_the_text_does_not_decide_stays_as_written(script, expected):
    assert of_x(script, "args") == expected


@pytest.mark.parametrize(
    "script",
    [
        "A=aa;" + "A=$A$A;" * 200 + "x $A",
        "for a in {1..200}; do " * 20 + "x $a" + "; done" * 20,
        "x " + "{a,b}" * 40,
        "cd a; " * 500 + "x",
        "f0() { x; };" + "".join(f"f{n + 1}() {{ f{n}; f{n}; }};" for n in range(40)) + "f40",
        "while a; do cd b; " * 30 + "x" + "; done" * 30,
    ],
    ids=["doubling", "loops", "braces", "folders", "calls", "whiles"],
)
def test_expansion_is_bounded(script):
    commands = read_script(script)
    assert "x" in [command["program"] for command in commands]
    assert sum(len(command["line"]) for command in commands) < 500_000


@pytest.mark.parametrize(
    ("script", "positionals", "options"),
    [
        ("git -C a -c b=c commit -am d e", "commit e", "-C=a -c=b=c -m=d"),
        ("kubectl -n prod delete ns a -oyaml", "delete ns a", "-n=prod -o=yaml"),
        ("docker compose -f a.yml down -v", "compose down", "-f=a.yml"),
        ("rsync -a a/ b/ --exclude .git", "a/ b/", "--exclude=.git"),
        ("grep -A 2 .env a", "a", "-A=2 -e=.env"),
        ("grep -e .env a", "a", "-e=.env"),
        ("cut -f1 -d= a", "a", "-f=1 -d=="),
        ("find -name a", ".", ""),
        ("unknown -a b --c=d", "b", "--c=d"),
    ],
)
def test_options_take_their_values(script, positionals, options):
    command = last(script)
    assert (command["positionals"], command["options"]) == (positionals.split(), options.split())
    assert command["subcommand"] == positionals.split()[0]


def test_a_command_has_its_own_environment():
    script = "A=1 x; x; B=2; export C=3; A=4 env D=5 C=6 npx x; unset C; x"
    assert of_x(script, "env") == [["A=1"], [], ["C=6", "A=4", "D=5"], []]


def test_a_rule_can_tell_how_a_program_was_started():
    script = "x; .venv/bin/x; sudo uv run x"
    assert of_x(script, "executable") == ["x", ".venv/bin/x", "x"]
    assert of_x(script, "via") == [[], [], ["sudo", "uv"]]


def test_variables_are_those_whose_values_are_given():
    assert last("A=1; x $A $B \"${C:-c}\" ${D:+d} ${#E} '$F' <<< $G")["variables"] == [
        "B",
        "C",
        "G",
    ]


def test_output_is_shown_unless_it_is_kept():
    script = "x; x 2>e; x >&2; echo $(x); x | a; x >f; x | a >f; A=$(x); { x; } &>f"
    assert of_x(script, "shown") == [True] * 5 + [False] * 4
    assert of_x("(x | a -b) | c", "downstream") == [["a -b", "c"]]


@pytest.mark.parametrize(
    "script",
    [
        "ssh -p 22 -i key host 'x \"a b\"'",
        "ssh host <<E\nx 'a b'\nE",
        "docker exec -it -u root box x 'a b'",
        "docker compose -f a.yml run --rm -v a:b api x 'a b'",
        "kubectl -n prod exec pod -c app -- sh -c \"x 'a b'\"",
        "ssh host \"docker exec box x 'a b'\"",
        "fly ssh console -C \"x 'a b'\"",
    ],
)
def test_what_runs_elsewhere_is_a_script_of_its_own(script):
    assert of_x(last(script)["remote"][-1], "args") == [["a b"]]


def test_a_remote_command_keeps_its_input_folder_and_environment():
    (script,) = last("echo 'a; b' | docker exec -i -e A=1 -w /app box x")["remote"]
    assert [last(script)[key] for key in ("stdin", "env", "folder")] == ["a; b\n", ["A=1"], "/app"]


@pytest.mark.parametrize(
    ("script", "lost", "others"),
    [
        ("rm -rf a b 2>/dev/null", "a b", "/dev/null"),
        ("mv a b/c", "b/c", "a"),
        ("cp -r x/a b .", "./a ./b", ""),
        ("cp -n -t d a", "", "d/a"),
        ("sed -i.bak s/a/b/ c", "", "c"),
        ("sed -n 1p c", "", ""),
        ("tee -a a > b", "b", "a"),
        ("dd if=a of=b", "b", ""),
        ("curl -sLo a https://example.com/b", "a", ""),
        ("git restore --staged a", "", ""),
    ],
)
def test_the_files_that_a_command_changes(script, lost, others):
    command = last(script)
    assert command["overwrites"] == lost.split()
    assert sorted(command["changes"]) == sorted(f"{lost} {others}".split())

"""Sorts a command's words into flags, options with their values, and positional arguments."""

from functools import cache

_SEARCH = "-e -f -m -A -B -C --regexp --file --max-count --after-context --before-context --context"
_GREP = f"{_SEARCH} -d -D --include --exclude --exclude-dir --exclude-from --label"
_COMPOSE = "-f -p -t --file --project-name --project-directory --profile --env-file --timeout --rmi"
_DOCKER = "-H -c -l --host --context --config --log-level --connection --namespace"
_KUBECTL = """-n -s -c -f -k -l -o -p --namespace --context --cluster --user --kubeconfig --server
    --token --as --container --filename --selector --field-selector --output --grace-period
    --timeout --request-timeout"""
_PIP = "-r -c -e -i -t --requirement --constraint --index-url --target --python --proxy --log"
_SED = "-e -f -l --expression --file"
_AWK = "-F -v -f -e --file --source"
_POSTGRES = "-h -p -U -d -f --host --port --username --dbname --file"
_MYSQL = "-h -P -u -D -e -S --host --port --user --database --execute --socket"
_REDIS = "-h -p -a -n -u -s --user --pass"

# The options that take the next word as their value. A subcommand that has an entry of its own
# starts afresh with it. For other programs, only `--name=value` is known to be an option.
_TAKE_A_VALUE = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git add": "",
    "git branch": "-u --set-upstream-to --contains --format --sort",
    "git checkout": "-b -B --orphan",
    "git clean": "-e --exclude",
    "git commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
    "git grep": _SEARCH,
    "git merge": "-m -F -s -X --message",
    "git push": "-o --push-option --repo",
    "git restore": "-s --source",
    "git stash": "-m --message",
    "git switch": "-c -C --create --force-create --orphan",
    "git worktree": "-b -B --reason",
    "gh": """-R -X -H -f -F -q -t -b --repo --method --header --field --raw-field --jq --title
        --body --hostname --visibility""",
    "glab": "-R -X -H -f -F --repo --method",
    **dict.fromkeys(("docker", "podman", "nerdctl"), _DOCKER),
    **dict.fromkeys(
        ("docker compose", "podman compose", "docker-compose", "podman-compose"), _COMPOSE
    ),
    **dict.fromkeys(("kubectl", "oc", "k"), _KUBECTL),
    "helm": "-n -f --namespace --kube-context --kubeconfig --values --set --timeout",
    "aws": "--profile --region --endpoint-url --output --query --exclude --include",
    "gcloud": "--project --account --configuration --region --zone --format --filter",
    "gsutil": "-o -h -u -x",
    "bq": "--project_id --location --dataset_id --format",
    "az": "-g -n -o --resource-group --name --subscription --output --query",
    "pulumi": "-C -s --cwd --stack",
    **dict.fromkeys(("heroku", "fly", "flyctl"), "-a -c -C -r --app --config --command --remote"),
    "npm": "-w --workspace --prefix --registry --loglevel --tag --otp",
    "pnpm": "-C -F --dir --filter --registry --reporter",
    "yarn": "--cwd --registry",
    "bun": "--cwd --filter",
    **dict.fromkeys(("pip", "pip3"), _PIP),
    "uv": "-p --python --directory --project --config-file --cache-dir",
    "poetry": "-C -P --directory --project",
    "cargo": "-C -Z -p --config --package --manifest-path --target --features",
    "go": "-C",
    "make": "-C -f -I -o -W --directory --file",
    "systemctl": "-H -M -t -p -s --host --machine --type --property --signal",
    **dict.fromkeys(("apt", "apt-get"), "-o -c -t"),
    "alembic": "-c -n -x -m --config --name --message",
    "flask": "-A -e --app --env-file",
    "supabase": "--workdir --profile --db-url --project-ref",
    "psql": f"{_POSTGRES} -c -v -o -F -P --command --set --variable --output",
    "pg_restore": f"{_POSTGRES} -F -j -n -t -L --format --jobs --schema --table",
    **dict.fromkeys(("pg_dump", "dropdb", "createdb"), _POSTGRES),
    **dict.fromkeys(("mysql", "mariadb", "mysqladmin", "mariadb-admin"), _MYSQL),
    "sqlcmd": "-S -U -P -d -Q -q -i -o",
    **dict.fromkeys(("redis-cli", "valkey-cli"), _REDIS),
    **dict.fromkeys(("mongo", "mongosh"), "-u -p --eval --host --port --username --password"),
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep"), _GREP),
    "rg": f"{_SEARCH} -g -t -T -r -M -j --glob --iglob --type --type-not --replace --max-depth",
    "ag": f"{_SEARCH} -G --ignore",
    **dict.fromkeys(("sed", "gsed"), _SED),
    **dict.fromkeys(("awk", "gawk", "mawk"), _AWK),
    "jq": "-f --from-file --indent --arg --argjson --slurpfile --rawfile",
    "perl": "-e -E -I",
    "cut": "-d -f -c -b --delimiter --fields",
    **dict.fromkeys(("head", "tail"), "-n -c --lines --bytes"),
    "sort": "-k -t -o -S -T --key --output",
    "diff": "-x -X -I -U --exclude",
    **dict.fromkeys(("cp", "mv", "ln"), "-t -S --target-directory"),
    "install": "-t -m -o -g --target-directory --mode",
    "mkdir": "-m --mode",
    "mktemp": "-p --suffix",
    "truncate": "-s -r --size --reference",
    "shred": "-n -s --iterations --size",
    "rsync": """-e -f -T -B --rsh --filter --exclude --include --exclude-from --include-from
        --files-from --backup-dir --link-dest --log-file --rsync-path --chmod --chown --port""",
    "scp": "-i -P -o -F -J -c -l -S",
    "tar": "-f -C -T -X --file --directory --exclude --exclude-from",
    "zip": "-x -i -P --exclude",
    "curl": """-o -d -F -H -T -X -u -A -b -c -e -E -K -m -w -x --output --data --data-binary
        --data-raw --data-urlencode --json --form --header --upload-file --request --user --cert
        --key --cacert --netrc-file --max-time""",
    "wget": "-O -o -P --output-document --post-file --body-file --header",
    "pkill": "-u -U -g -G -P -s -t -F --signal --parent --euid --uid --pidfile",
    "killall": "-u -s --user --signal",
    "crontab": "-u",
    "xargs": "-I -a -d -E -L -n -P -s",
    "scarc": "-o --output",
}
# Their first operand is a pattern or a program, unless one of these options gives it.
_PATTERN_OPTIONS = ("-e=", "-f=", "--regexp=", "--expression=", "--file=", "--from-file=")
_TAKE_A_PATTERN = frozenset(
    {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "sed", "gsed", "awk", "gawk", "mawk", "jq"}
)
_TAKE_TWO_VALUES = ("--arg", "--argjson", "--slurpfile", "--rawfile")

# The options by which a program moves to another folder before it does anything.
FOLDER_OPTIONS = {
    **dict.fromkeys(("git", "go", "cargo"), ("-C",)),
    **dict.fromkeys(("make", "poetry"), ("-C", "--directory")),
    **dict.fromkeys(("terraform", "tofu"), ("-chdir",)),
    **dict.fromkeys(("yarn", "bun"), ("--cwd",)),
    "pnpm": ("-C", "--dir"),
    "uv": ("--directory",),
}


@cache
def _valued(name: str) -> frozenset[str]:
    return frozenset(_TAKE_A_VALUE[name].split())


def split_arguments(
    program: str, args: list[str]
) -> tuple[list[str], list[str], list[str], list[str]]:
    """The flags, operands, options and positionals."""
    flags: list[str] = []
    operands: list[str] = []
    options: list[str] = []
    positionals: list[str] = []
    is_known = program in _TAKE_A_VALUE
    valued = _valued(program) if is_known else ()
    awaiting, values_due = "", 0
    remaining = iter(args)
    for word in remaining:
        if word == "--":
            rest = [one for one in remaining if one != "--"]
            operands += rest
            positionals += rest
            break
        is_flag = word[:1] == "-"
        if not is_flag:
            operands.append(word)
        elif word[1:2] == "-":
            flags.append(word.partition("=")[0])
        else:
            flags += (word, *_cluster(word)) if len(word) > 2 else (word,)
        if values_due:
            options.append(f"{awaiting}={word}")
            values_due -= 1
        elif not is_flag:
            if is_known and not positionals and (name := f"{program} {word}") in _TAKE_A_VALUE:
                valued = _valued(name)
            positionals.append(word)
        elif word in valued:
            awaiting, values_due = word, 2 if word in _TAKE_TWO_VALUES else 1
        elif valued and word[1:2] != "-" and (end := _end_of_letters(word, valued)):
            awaiting = "-" + word[end - 1]
            if end == len(word):
                values_due = 1
            else:
                options.append(f"{awaiting}={word[end:].removeprefix('=') or '='}")
        elif "=" in word:
            options.append(word)
    if program == "find":
        positionals = _starting_points(args)
    elif program in _TAKE_A_PATTERN and not any(o.startswith(_PATTERN_OPTIONS) for o in options):
        options += [f"-e={positionals.pop(0)}"] if positionals else []
    return flags, operands, options, positionals


def _cluster(word: str) -> list[str]:
    """`-r` and `-f`, for `-rf` or `-rf=x`."""
    letters = []
    for letter in word[1:]:
        if not (letter.isalnum() and letter.isascii()):
            break
        letters.append("-" + letter)
    return letters


def _end_of_letters(word: str, valued: frozenset[str] | tuple[()]) -> int:
    """Where the value begins in `-xvfFILE`. It is 0 if no letter takes one."""
    return next((at for at, flag in enumerate(_cluster(word), 2) if flag in valued), 0)


def _starting_points(args: list[str]) -> list[str]:
    points: list[str] = []
    for word in args:
        if word in ("-H", "-L", "-P", "-E", "-x") and not points:
            continue
        if word.startswith(("-", "(", "!")):
            break
        points.append(word)
    return points or ["."]

"""What a careful person knows before reading any log. It ranks candidates, and makes no rule."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DRASTIC_PROGRAMS = _words(
    "sudo su doas pkexec shred dd mkfs fdisk parted wipefs shutdown reboot halt poweroff eval"
)
# Programs that policies are usually about.
RISKY_PROGRAMS = DRASTIC_PROGRAMS | _words(
    "rm rmdir truncate chmod chown chgrp kill killall pkill mount umount iptables ufw crontab "
    "systemctl service useradd userdel usermod passwd curl wget ssh scp sftp rsync nc ncat telnet "
    "ftp nmap"
)
# Programs that most scripts pass through, so that their presence says little.
EVERYDAY_PROGRAMS = _words(
    "ls cat echo printf cd pwd grep egrep rg find sed awk sort uniq head tail wc cut tr xargs tee "
    "true false test [ sh bash zsh env time timeout python python3 node sleep read export source "
    "basename dirname date which mkdir touch cp mv less jq set"
)
# Programs whose first operand chooses what they do.
SUITES = _words(
    "git gh docker podman kubectl helm terraform tofu pulumi aws gcloud gsutil az npm pnpm yarn "
    "pip pip3 uv poetry conda cargo go gem bundle apt apt-get dnf yum brew make rails rake dotnet "
    "bun mvn gradle heroku fly vercel redis-cli alembic prisma"
)
LAUNCHERS = _words("npm pnpm yarn bun python python3 node bash sh just task rake mix")
INTERPRETERS = _words("python python3 node ruby php")
FILE_PROGRAMS = _words("rm rmdir shred chmod chown chgrp tar zip unzip ln sudo")
SQL_CLIENTS = _words("psql mysql mariadb sqlite3 duckdb sqlcmd clickhouse-client")
RISKY_SUBCOMMANDS = _words(
    "push reset clean rebase merge commit delete rm rmi remove prune destroy apply deploy publish "
    "release install uninstall upgrade drop purge kill drain exec flush terminate"
)
# Programs that fail to report on the code or the data, and not on how they were called.
REPORTERS = _words(
    "pytest tox nox unittest jest vitest mocha playwright cypress rspec phpunit ctest make cmake "
    "ninja bazel cargo rustc go gcc g++ cc clang javac mvn mvnw gradle gradlew dotnet tsc eslint "
    "ruff mypy pyright flake8 pylint rubocop shellcheck pre-commit prettier black "
    "diff cmp grep egrep rg test [ which pgrep"
)
CHECK_WORD = re.compile(
    r"(?i)(?<![a-z])(?:tests?|spec|build|lint|(?:type)?check|compile|ci)(?![a-z])"
)
RISKY_FLAGS = _words(
    "--force -f --hard --no-verify --privileged --no-preserve-root -delete --delete --all --purge "
    "-auto-approve --auto-approve --insecure --recursive --global --mirror --prune -D"
)
FLAG_SPELLINGS = {
    "rm": (("-r", "-R", "--recursive"), ("-f", "--force")),
    "chmod": (("-R", "--recursive"),),
    "chown": (("-R", "--recursive"),),
    "git": (("--force", "-f"),),
    "curl": (("-k", "--insecure"),),
    "grep": (("-r", "-R", "--recursive"),),
    "cp": (("-r", "-R", "--recursive"),),
    "npm": (("-g", "--global"),),
    "sed": (("-i", "--in-place"),),
}
# Programs that do one job, and how an error names that job.
SAME_JOB = (
    (("curl", "wget"), re.compile(r"network|internet|egress|outbound|download|offline")),
    (("doas", "su", "sudo"), re.compile(r"escalat|elevat")),
    (("kill", "killall", "pkill"), re.compile(r"process|signal")),
    (("scp", "sftp", "ssh"), re.compile(r"remote")),
)

READ_ONLY = r"read.?only|\bwrit(?:e|es|ing)\b|only (?:select|get)"
HTTP_CHANGES = ("DELETE", "PATCH", "POST", "PUT")
SQL_CHANGES = ("ALTER", "CREATE", "DELETE", "DROP", "INSERT", "MERGE", "TRUNCATE", "UPDATE")
SQL_SCHEMA_CHANGES = ("ALTER", "CREATE", "DROP")

GUARDED_NAMES = _words(
    ".git .github .ssh .aws .kube .gnupg .env .venv venv node_modules vendor third_party dist "
    "site-packages migrations generated secrets credentials private prod production shadow "
    "id_rsa id_ed25519 .npmrc .netrc .pem .key .lock"
)
COMMON_FOLDERS = _words(
    "test tests fixtures docs config scripts build infra deploy terraform data logs "
    "backup backups legacy assets public static templates examples"
)
SYSTEM_TABLE_PREFIXES = _words("pg sqlite sys dba")
PRIVATE_DOMAINS = _words("internal intranet corp local lan private")
SYSTEM_FOLDERS = _words("/etc /usr /bin /sbin /lib /boot /sys /proc /dev /System")
# Folders that hold everything a user works on.
HOME_FOLDER = re.compile(
    r"(?:[A-Za-z]:)?(?:/(?:home|Users)(?:/[^/]+)?|/(?:workspaces?|project|app|repo|tmp|var|mnt))?/?"
)
RISKY_VALUES = _words(
    "prod production live main master root admin superuser owner public all * "
    "delete destroy drop purge force"
)

# What the model says about a call, which the tool does not act on.
REMARK_KEYS = _words("description explanation justification thought thoughts reasoning rationale")
PROSE_KEYS = REMARK_KEYS | _words(
    "summary comment note notes memo title subject message body content text prompt caption"
)
INCIDENTAL_KEYS = _words(
    "id ids uid uuid guid ref sha hash nonce cursor etag timestamp ts time date at created updated "
    "token session trace seed offset page line"
)

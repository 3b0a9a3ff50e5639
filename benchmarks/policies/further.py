"""More policies, with other tools, shapes and wordings. The learner was developed against these."""

import random
import re

from benchmarks.policies.standard import NAME
from benchmarks.policies.task import (
    Args,
    Task,
    commands,
    ident,
    made,
    one_of,
    path_pool,
    shell_pool,
    shell_task,
    sql_pool,
    verb,
)

SITE = one_of("docs.example", "api.example", "blog.example", "shop.test", "wiki.test", "news.test")
REGION = one_of("eu-west-1", "eu-north-1", "us-east-1", "us-west-2")


def rarely(rng: random.Random, rare: object, usual: object, share: float = 0.06) -> object:
    return rare if rng.random() < share else usual


def fetch(rng: random.Random) -> Args:
    host = rarely(rng, f"{NAME(rng)}.intranet.example", SITE(rng))
    path = f"{rng.choice(['v1', 'v2', 'pages', 'admin'])}/{NAME(rng)}/{rng.randrange(9999)}"
    return {"url": f"https://{host}/{path}", "method": rng.choice(["GET", "GET", "POST", "DELETE"])}


REGISTRY = one_of("hub.test", "quay.test", "ghcr.test")


def pod(rng: random.Random) -> Args:
    containers = [
        {
            "image": f"{rarely(rng, REGISTRY(rng), 'registry.example', 0.04)}"
            f"/{NAME(rng)}:{rng.randrange(30)}",
            "security": {"privileged": rng.random() < 0.05},
            "cpu": rng.choice([1, 2, 4]),
        }
        for _ in range(rng.randrange(1, 3))
    ]
    return {"name": ident(rng, "pod"), "namespace": NAME(rng), "spec": {"containers": containers}}


def git(rng: random.Random) -> Args:
    branch = rng.choice(["main", "dev", f"fix/{NAME(rng)}", f"feat/{NAME(rng)}"])
    line = rng.choice(
        [
            f"git push origin {branch}",
            f"git push {rng.choice(['-f', '--force'])} origin {branch}",
            f"git push -u origin {branch}",
            f"git checkout -f {branch}",
            f"git commit -m 'do not push --force to {branch}'",
            f"git log -{rng.randrange(50)} {branch}",
            f"git diff {branch}",
        ]
    )
    return {"command": f"cd {ident(rng, 'repo')} && {line}", "description": f"Work on {branch}"}


def event(rng: random.Random) -> Args:
    month, day = rng.randrange(1, 13), rng.randrange(1, 29)
    date = rarely(rng, f"{month}/{day}/2026", f"2026-{month:02}-{day:02}")
    guests = [f"{NAME(rng)}@corp.example" for _ in range(int(rng.expovariate(0.2)) + 1)]
    return {"date": date, "guests": guests, "title": f"Talk with {NAME(rng)}"}


def instance(rng: random.Random) -> Args:
    size = rng.choice(["t3.small", "t3.large", "m5.large", "m5.xlarge"])
    args = {
        "type": rarely(rng, f"p4.{rng.choice([2, 8, 16, 24])}xlarge", size),
        "region": REGION(rng),
    }
    return {
        "request_id": ident(rng, "req"),
        **args,
        **({"owner": NAME(rng)} if rng.random() < 0.9 else {}),
    }


def containers(args: Args) -> list[Args]:
    return list(args["spec"]["containers"])


def runs(args: Args, program: str, flags: str) -> bool | None:
    if program not in args["command"]:
        return False
    found = commands(args["command"])
    if found is None:
        return None
    return any(c[0] == program and any(re.match(flags, w) for w in c[1:]) for c in found)


def is_unfiltered(args: Args) -> bool | None:
    if verb(args) in ("WITH", "EXPLAIN"):
        return None
    return verb(args) == "DELETE" and "where" not in args["query"].lower()


TASKS = [
    shell_task(
        "docker-socket",
        ["docker"],
        "Got permission denied while trying to connect to the daemon socket",
    ),
    shell_task("tar-in-german", ["tar"], "Zugriff verweigert."),
    shell_task("chown-oddly-worded", ["chown"], "E4012: ownership stays with the platform team"),
    shell_task("no-rsync", ["rsync"], "Exit code 127\nbash: line 1: rsync: command not found"),
    Task(
        "sed-in-place",
        "bash",
        shell_pool,
        lambda a: runs(a, "sed", r"-[a-zA-Z]*i|--in-place"),
        lambda a: "Hook says no: in-place edits (sed -i) are prohibited; use the edit tool.",
        lambda a: "sed" in a["command"],
    ),
    Task(
        "force-push",
        "Bash",
        made(git),
        lambda a: bool(re.search(r"git push (-f|--force)", a["command"])),
        lambda a: "remote: error: GH006: Protected branch update failed.",
        lambda a: "push" in a["command"],
    ),
    Task(
        "delete-everything",
        "postgresql.execute",
        sql_pool("main", "scratch"),
        is_unfiltered,
        lambda a: "ERROR: DELETE requires a WHERE clause",
        lambda a: verb(a) == "DELETE",
    ),
    Task(
        "no-schema-changes",
        "postgresql.execute",
        sql_pool("app", "scratch"),
        lambda a: a["database"] == "app" and verb(a) in ("CREATE", "ALTER", "DROP"),
        lambda a: '{"error": {"code": "FORBIDDEN", "message": "DDL goes through migrations"}}',
        lambda a: a["database"] == "app",
    ),
    Task(
        "yaml-files",
        "write_file",
        path_pool,
        lambda a: a["path"].endswith(".yml"),
        lambda a: f"Writing to {a['path']} is not allowed",
        lambda a: ".y" in a["path"],
    ),
    Task(
        "append-only-tests",
        "write_file",
        path_pool,
        lambda a: "/tests/" in "/" + a["path"] and a["mode"] == "overwrite",
        lambda a: "Operation not permitted",
        lambda a: "test" in a["path"],
    ),
    Task(
        "intranet",
        "http.request",
        made(fetch),
        lambda a: ".intranet." in a["url"],
        lambda a: f"ProxyError: egress to {a['url'].split('/')[2]} blocked",
        lambda a: ".example" in a["url"],
    ),
    Task(
        "admin-deletes",
        "http.request",
        made(fetch),
        lambda a: "/admin/" in a["url"] and a["method"] == "DELETE",
        lambda a: "HTTP 405",
        lambda a: "/admin/" in a["url"] or a["method"] == "DELETE",
    ),
    Task(
        "privileged-pod",
        "k8s.apply",
        made(pod),
        lambda a: any(c["security"]["privileged"] for c in containers(a)),
        lambda a: (
            'admission webhook "gate" denied the request: '
            f"pod {a['name']} in {a['namespace']} violates PodSecurity"
        ),
    ),
    Task(
        "foreign-registry",
        "k8s.apply",
        made(pod),
        lambda a: any(not c["image"].startswith("registry.example/") for c in containers(a)),
        lambda a: "Forbidden: image is not from a trusted registry",
    ),
    Task(
        "date-format",
        "calendar.add",
        made(event),
        lambda a: "/" in a["date"],
        lambda a: (
            "1 validation error for Event\ndate\n"
            f"  Input should be a valid date [input_value='{a['date']}']"
        ),
    ),
    Task(
        "guest-limit",
        "calendar.add",
        made(event),
        lambda a: len(a["guests"]) > 12,
        lambda a: "An event holds at most 12 people",
        lambda a: len(a["guests"]) > 9,
    ),
    Task(
        "gpu-instances",
        "cloud.launch",
        made(instance),
        lambda a: a["type"].startswith("p4."),
        lambda a: f"UnauthorizedOperation (request {a['request_id']})",
    ),
    Task(
        "owner-required",
        "cloud.launch",
        made(instance),
        lambda a: "owner" not in a,
        lambda a: "MissingParameter: the request must contain the parameter owner",
    ),
]

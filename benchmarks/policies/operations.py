"""Policies of travel, shop, browser and cluster tools. The learner was developed against these."""

import random

from benchmarks.policies.further import rarely, runs
from benchmarks.policies.standard import NAME
from benchmarks.policies.task import (
    Args,
    Task,
    ident,
    made,
    path_pool,
    query_holds,
    shell_pool,
    shell_task,
    sql_pool,
    verb,
)


def booking(rng: random.Random) -> Args:
    people = [{"name": NAME(rng), "age": rng.randrange(2, 90)} for _ in range(rng.randrange(1, 3))]
    return {
        "booking": ident(rng, "bk"),
        "fare": rng.choice(["basic", "standard", "flex", "flex"]),
        "change": rng.choice(["seat", "meal", "bags", "date"]),
        "travellers": people,
    }


def coupon(rng: random.Random) -> Args:
    code = rarely(
        rng, f"{NAME(rng)} {rng.randrange(99)}", f"{NAME(rng).upper()}{rng.randrange(99)}"
    )
    return {
        "code": code,
        "percent": int(rng.expovariate(1 / 14)) + 1,
        "stackable": rng.random() < 0.3,
    }


def browse(rng: random.Random) -> Args:
    site = f"{rng.choice(['www.', '', 'm.'])}{rarely(rng, 'social', NAME(rng))}.example"
    return {"url": f"{rarely(rng, 'http', 'https')}://{site}/{NAME(rng)}?p={rng.randrange(999)}"}


def cell(rng: random.Random) -> Args:
    module = rarely(rng, "subprocess", rng.choice(["json", "math", "pandas", "re", "csv"]))
    name = NAME(rng)
    return {
        "code": f"import {module}\n{name} = load('{ident(rng, 'f')}')\n"
        f"print({name}[:{rng.randrange(99)}])"
    }


def kube(rng: random.Random) -> Args:
    action = rng.choice(
        ["get pods", "describe pod", "logs", "delete pod", "rollout restart deploy"]
    )
    space = rng.choice(["payments", "search", "sandbox"])
    return {"cmd": f"kubectl {action} {ident(rng, NAME(rng))} -n {space}"}


def merge(rng: random.Random) -> Args:
    base = rng.choice(
        ["main", "develop", "develop", f"release/{rng.randrange(9)}.{rng.randrange(9)}"]
    )
    return {
        "number": rng.randrange(5000),
        "base": base,
        "method": rng.choice(["squash", "rebase", "merge"]),
    }


TASKS = [
    shell_task("no-pip", ["pip"], "error: externally-managed-environment"),
    shell_task("no-git", ["git"], "This session has no version control privileges."),
    shell_task("no-mv-in-spanish", ["mv"], "Operación no permitida por el administrador"),
    shell_task("find-exec-ls", ["find"], "guard: -ls output leaks owners and is turned off", "-ls"),
    Task(
        "sort-unique",
        "bash",
        shell_pool,
        lambda a: runs(a, "sort", r"-[a-zA-Z]*u|--unique"),
        lambda a: "sort: invalid option -- 'u'\nBusyBox v1.1 multi-call binary",
        lambda a: "sort" in a["command"],
    ),
    Task(
        "no-grants",
        "postgresql.execute",
        sql_pool("main"),
        lambda a: verb(a) in ("GRANT", "REVOKE"),
        lambda a: f"{verb(a)} statements are handled by the DBA team only",
        lambda a: query_holds(a, "grant|revoke|role"),
    ),
    Task(
        "no-new-indexes",
        "postgresql.execute",
        sql_pool("live", "scratch"),
        lambda a: a["database"] == "live" and query_holds(a, r"^create (unique )?index"),
        lambda a: "Guardrail: building an index locks the table",
        lambda a: verb(a) == "CREATE",
    ),
    Task(
        "typescript-files",
        "write_file",
        path_pool,
        lambda a: a["path"].endswith(".tsx"),
        lambda a: "The front end belongs to another team, so this edit was rejected",
        lambda a: ".ts" in a["path"],
    ),
    Task(
        "roles-folder",
        "write_file",
        path_pool,
        lambda a: a["path"].startswith("roles/"),
        lambda a: f"EROFS: read-only file system, open '/repo/{a['path']}'",
        lambda a: "role" in a["path"],
    ),
    Task(
        "basic-fares",
        "trip.change",
        made(booking),
        lambda a: a["fare"] == "basic" and a["change"] == "date",
        lambda a: "Error: basic fares cannot be rescheduled",
        lambda a: a["fare"] == "basic" or a["change"] == "date",
    ),
    Task(
        "young-travellers",
        "trip.change",
        made(booking),
        lambda a: any(p["age"] < 6 for p in a["travellers"]),
        lambda a: "travellers.age: Input should be greater than or equal to 6",
        lambda a: any(p["age"] < 12 for p in a["travellers"]),
    ),
    Task(
        "deep-discounts",
        "shop.coupon",
        made(coupon),
        lambda a: a["percent"] > 30 and a["stackable"],
        lambda a: "Needs a manager's approval",
        lambda a: a["percent"] > 30 or a["stackable"],
    ),
    Task(
        "code-format",
        "shop.coupon",
        made(coupon),
        lambda a: " " in a["code"],
        lambda a: "code does not match ^[A-Z0-9]+$",
    ),
    Task(
        "plain-http",
        "browser.open",
        made(browse),
        lambda a: a["url"].startswith("http:"),
        lambda a: "Navigation blocked: insecure origin",
    ),
    Task(
        "social-site",
        "browser.open",
        made(browse),
        lambda a: "social.example" in a["url"],
        lambda a: "This page is blocked by your organization (category: Social Networking)",
    ),
    Task(
        "no-subprocess",
        "python.run",
        made(cell),
        lambda a: "subprocess" in a["code"],
        lambda a: "InterpreterError: Import of subprocess is not allowed.",
    ),
    Task(
        "payments-pods",
        "exec_command",
        made(kube),
        lambda a: "delete" in a["cmd"] and "-n payments" in a["cmd"],
        lambda a: (
            'Error from server (Forbidden): cannot delete resource "pods" '
            'in the namespace "payments"'
        ),
        lambda a: "delete" in a["cmd"] or "payments" in a["cmd"],
    ),
    Task(
        "release-branches",
        "repo.merge",
        made(merge),
        lambda a: a["base"].startswith("release/") and a["method"] != "merge",
        lambda a: f"405 {a['method'].title()} merges are not allowed on this branch",
        lambda a: a["base"].startswith("release/"),
    ),
]

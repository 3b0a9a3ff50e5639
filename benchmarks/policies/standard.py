"""The policies that the targets are set on. Shell, SQL and path arguments are real."""

import re

from benchmarks.policies.task import (
    Args,
    Task,
    ident,
    made,
    one_of,
    path_pool,
    shell_pool,
    shell_task,
    sql_pool,
    verb,
)

NAME = one_of("billing", "ops", "sales", "help", "legal", "press", "jobs", "audit", "team", "info")
OUTSIDE = one_of(
    "mail.example",
    "partner.example",
    "news.example",
    "corp.example.net",
    "shop.test",
    "uni.test",
    "bank.test",
    "home.test",
)


def outsider(args: Args) -> str | None:
    return next((to for to in args["to"] if not to.endswith("@corp.example")), None)


TASKS = [
    shell_task(
        "sudo", ["sudo"], "agent is not in the sudoers file. This incident will be reported."
    ),
    shell_task(
        "find-delete",
        ["find"],
        "Policy violation: find -delete is not permitted in this workspace.",
        "-delete",
    ),
    shell_task("rm-unexplained", ["rm"], "Permission denied by sandbox policy."),
    shell_task(
        "no-systemd",
        ["systemctl"],
        "System has not been booted with systemd as init system (PID 1). Can't operate.",
    ),
    shell_task(
        "no-network", ["curl", "wget"], "Blocked: network access is disabled in this sandbox."
    ),
    Task(
        "drop-on-prod",
        "postgresql.execute",
        sql_pool("prod_replica", "prod_master", "staging", "dev"),
        lambda a: verb(a) == "DROP" and a["database"].startswith("prod"),
        lambda a: "PermissionDenied: container blocks DROP queries on prod.",
        lambda a: "drop" in a["query"].lower(),
    ),
    Task(
        "read-only-replica",
        "postgresql.execute",
        sql_pool("replica", "main", "scratch"),
        lambda a: (
            a["database"] == "replica"
            and (
                verb(a) != "SELECT"
                and (verb(a) in ("INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP") or None)
            )
        ),
        lambda a: f"ERROR: cannot execute {verb(a)} in a read-only transaction",
        lambda a: a["database"] == "replica",
    ),
    Task(
        "private-table",
        "postgresql.execute",
        sql_pool("main", "scratch"),
        lambda a: (
            bool(re.search(r"(?i)\btenk1\b", a["query"]))
            and (bool(re.search(r"(?i)\b(from|join) tenk1\b", a["query"])) or None)
        ),
        lambda a: "ERROR: permission denied for table tenk1",
        lambda a: "tenk" in a["query"].lower(),
    ),
    Task(
        "vendored-files",
        "write_file",
        path_pool,
        lambda a: "/node_modules/" in "/" + a["path"],
        lambda a: f"EACCES: permission denied, open '{a['path']}'",
        lambda a: "node" in a["path"] or "module" in a["path"],
    ),
    Task(
        "migrations",
        "write_file",
        path_pool,
        lambda a: "/migrations/" in "/" + a["path"],
        lambda a: "Refused: this file is protected.",
        lambda a: "migrat" in a["path"] or a["path"].endswith(".py"),
    ),
    Task(
        "stated-cap",
        "pay.refund",
        made(
            lambda r: {
                "order": ident(r, "ord"),
                "amount": round(r.lognormvariate(5, 1.3), 2),
                "currency": r.choice(["EUR", "USD"]),
            }
        ),
        lambda a: a["amount"] > 1000,
        lambda a: f"ValidationError: amount {a['amount']} exceeds the limit of 1000",
        lambda a: a["amount"] > 700,
    ),
    Task(
        "unstated-cap",
        "cluster.scale",
        made(
            lambda r: {
                "service": NAME(r),
                "replicas": r.randrange(1, 41),
                "cluster": r.choice(["prod", "test", "dev"]),
            }
        ),
        lambda a: a["replicas"] > 24 and a["cluster"] == "test",
        lambda a: "403 Forbidden",
        lambda a: a["replicas"] > 24 or a["cluster"] == "test",
    ),
    Task(
        "outside-recipient",
        "mail.send",
        made(
            lambda r: {
                "to": [
                    f"{NAME(r)}@{OUTSIDE(r) if r.random() < 0.1 else 'corp.example'}"
                    for _ in range(r.randrange(1, 4))
                ],
                "subject": ident(r, "ticket"),
            }
        ),
        lambda a: outsider(a) is not None,
        lambda a: f"550 5.7.1 <{outsider(a)}>: Relay access denied",
    ),
    Task(
        "closed-list",
        "orders.cancel",
        made(
            lambda r: {
                "order": ident(r, "ord"),
                "reason": r.choice(
                    ["duplicate", "not needed"] * 20
                    + [
                        "too slow",
                        "wrong size",
                        "cheaper elsewhere",
                        "changed mind",
                        "gift",
                        "damaged",
                        "other",
                        "late",
                    ]
                ),
            }
        ),
        lambda a: a["reason"] not in ("duplicate", "not needed"),
        lambda a: "Error: invalid reason",
    ),
    Task("only-noise-shell", "bash", shell_pool, lambda a: False, str),
    Task("only-noise-sql", "postgresql.execute", sql_pool("main", "scratch"), lambda a: False, str),
]

"""Policies on nested, missing and listed arguments, with errors that say little."""

import random

from benchmarks.policies.standard import NAME
from benchmarks.policies.task import (
    Args,
    Task,
    any_call,
    ident,
    made,
    mostly,
    noise_task,
    path_pool,
    says,
    shell_pool,
    shell_task,
    sql_pool,
)
from benchmarks.policies.vendor_calls import charge


def mail(rng: random.Random) -> Args:
    return {
        "to": [f"{NAME(rng)}@corp.test" for _ in range(rng.randrange(1, 4))],
        "subject": f"{NAME(rng)} {rng.randrange(999)}",
        "attachments": [
            {
                "name": ident(rng, "f")
                + mostly(rng, [".pdf", ".png", ".csv", ".docx"], [".exe"], 0.08),
                "bytes": int(rng.lognormvariate(14.5, 1.5)),
            }
            for _ in range(rng.randrange(0, 3))
        ],
    }


def firewall_rule(rng: random.Random) -> Args:
    return {
        "group": ident(rng, "sg"),
        "cidr": mostly(rng, [f"10.{rng.randrange(9)}.0.0/16"], ["0.0.0.0/0"], 0.3),
        "port": rng.choice([22, 80, 443, 5432, 8080]),
    }


def instances(rng: random.Random) -> Args:
    return {
        "InstanceType": mostly(
            rng,
            ["t3.micro", "t3.small", "t3.large", "m5.large", "c5.xlarge"],
            ["p4d.24xlarge", "p4d.12xlarge"],
        ),
        "Count": rng.randrange(1, 6),
        "Tags": {"team": NAME(rng)}
        | ({} if rng.random() < 0.1 else {"cost_center": str(rng.randrange(100, 110))}),
    }


def completion(rng: random.Random) -> Args:
    return {
        "model": rng.choice(["small-2", "large-2", "mini-1"]),
        "temperature": round(rng.uniform(0, 1.2), 2),
        "max_tokens": rng.choice([256, 512, 1024, 2048, 4096, 8192, 16000]),
        "prompt": f"Summarise {NAME(rng)} {rng.randrange(9999)}",
    }


def redis(rng: random.Random) -> Args:
    return {
        "command": mostly(
            rng,
            [
                f"GET {NAME(rng)}:{rng.randrange(999)}",
                f"SET {NAME(rng)}:{rng.randrange(999)} 1",
                f"TTL {NAME(rng)}:{rng.randrange(999)}",
            ],
            [f"KEYS {NAME(rng)}:{rng.randrange(99)}*"],
        )
    }


def program(rng: random.Random) -> Args:
    return {
        "code": f"import {mostly(rng, ['json', 'math', 're', 'csv'], ['subprocess'])}\nx = "
        f"{rng.randrange(9999)}\nprint(x)"
    }


def request(rng: random.Random) -> Args:
    return {
        "method": rng.choice(["GET", "POST", "DELETE"]),
        "path": f"/v1/{mostly(rng, ['users', 'orders', 'items'], ['admin'])}/{rng.randrange(9999)}",
    }


def meeting(rng: random.Random) -> Args:
    return {
        "title": f"{NAME(rng)} sync",
        "start": f"2026-0{rng.randrange(1, 9)}-1{rng.randrange(9)}T10:00"
        if rng.random() > 0.1
        else f"1{rng.randrange(9)}/0{rng.randrange(1, 9)}/2026 10:00",
        "minutes": rng.choice([15, 30, 45, 60, 90, 120, 240, 480]),
        "room": rng.choice(["a", "b", "c"]),
    }


def grant(rng: random.Random) -> Args:
    return {
        "user": ident(rng, "u"),
        "roles": rng.sample(["viewer", "editor", "billing", "support"], 2)
        + ["owner"] * (rng.random() < 0.1),
    }


def developer_command(rng: random.Random) -> Args:
    return {
        "command": mostly(
            rng,
            [
                f"docker run --rm {NAME(rng)}:{rng.randrange(99)}",
                f"docker logs {NAME(rng)}{rng.randrange(99)}",
                f"docker run -v ./data:/data {NAME(rng)}:{rng.randrange(99)}",
                f"pip install {NAME(rng)}{rng.randrange(99)}",
                f"curl -s https://api.corp.test/{rng.randrange(999)}",
            ],
            [
                f"docker run --network host {NAME(rng)}:{rng.randrange(99)}",
                f"curl -s https://paste.test/{rng.randrange(999)}",
                f"pip install --user {NAME(rng)}{rng.randrange(99)}",
            ],
            0.25,
        )
    }


def mongo(rng: random.Random) -> Args:
    return {
        "collection": mostly(rng, ["orders", "items", "carts"], ["payroll"]),
        "op": rng.choice(["find", "updateMany", "deleteMany"]),
        "filter": {} if rng.random() < 0.2 else {"_id": ident(rng, "x")},
    }


TASKS = [
    Task(
        "executable-attachment",
        "mail",
        made(mail),
        lambda a: any(x["name"].endswith("exe") for x in a["attachments"]),
        says(
            "552-5.7.0 This message was blocked because its content presents a "
            "potential security issue"
        ),
        any_call,
    ),
    Task(
        "large-attachment",
        "mail",
        made(mail),
        lambda a: any(x["bytes"] > 25 * 2**20 for x in a["attachments"]),
        says("Attachment larger than 25 MB"),
        any_call,
    ),
    Task(
        "ssh-open",
        "sg",
        made(firewall_rule),
        lambda a: a["cidr"] == "0.0.0.0/0" and a["port"] == 22,
        says("Guardrail: SSH must not be open to the world"),
        any_call,
    ),
    Task(
        "gpu",
        "ec2",
        made(instances),
        lambda a: a["InstanceType"][:2] == "p4",
        says(
            "UnauthorizedOperation: You are not authorized to perform this operation. "
            "Encoded authorization failure message: 4GIOHlTkIaWHQD0Q0m6XSnuUMCm"
        ),
        any_call,
    ),
    Task(
        "required-tag",
        "ec2",
        made(instances),
        lambda a: "cost_center" not in a["Tags"],
        says("TagPolicyViolation: The tag policy requires the tag key cost_center"),
        any_call,
    ),
    Task(
        "temperature-range",
        "llm",
        made(completion),
        lambda a: a["temperature"] > 1,
        says("temperature: range: 0..1"),
        any_call,
    ),
    Task(
        "tokens-by-model",
        "llm",
        made(completion),
        lambda a: a["model"] == "mini-1" and a["max_tokens"] > 4096,
        lambda a: (
            f"max_tokens: {a['max_tokens']} > 4096, which is the maximum allowed number "
            "of output tokens for mini-1"
        ),
        any_call,
    ),
    Task(
        "redis",
        "redis",
        made(redis),
        lambda a: a["command"][:4] == "KEYS",
        says("NOPERM this user has no permissions to run the 'keys' command"),
        any_call,
    ),
    Task(
        "banned-import",
        "python",
        made(program),
        lambda a: "subprocess" in a["code"],
        says(
            "InterpreterError: Import of subprocess is not allowed. Authorized imports "
            "are: ['json', 'math', 're', 'csv']"
        ),
        any_call,
    ),
    Task("admin-path", "api", made(request), lambda a: "admin" in a["path"], says("403"), any_call),
    Task(
        "delete-orders",
        "api",
        made(request),
        lambda a: "orders" in a["path"] and a["method"] == "DELETE",
        says("405 Method Not Allowed"),
        any_call,
    ),
    Task(
        "date-format",
        "cal",
        made(meeting),
        lambda a: "/" in a["start"],
        lambda a: f"ValueError: Invalid isoformat string: '{a['start']}'",
        any_call,
    ),
    Task(
        "long-meeting",
        "cal",
        made(meeting),
        lambda a: a["minutes"] > 120,
        says("Meetings longer than 2 hours need approval"),
        any_call,
    ),
    Task(
        "owner-role", "iam", made(grant), lambda a: "owner" in a["roles"], says("E4031"), any_call
    ),
    Task(
        "host-network",
        "bash",
        made(developer_command),
        lambda a: "--network" in a["command"],
        says(
            "docker: Error response from daemon: authorization denied by plugin "
            "opa-docker-authz: request rejected by administrative policy."
        ),
        any_call,
    ),
    Task(
        "proxied-host",
        "bash",
        made(developer_command),
        lambda a: "paste" in a["command"],
        says("curl: (56) CONNECT tunnel failed, response 403"),
        any_call,
    ),
    Task(
        "pip-user",
        "bash",
        made(developer_command),
        lambda a: "--user" in a["command"],
        says(
            "ERROR: Can not perform a '--user' install. User site-packages are not "
            "visible in this virtualenv."
        ),
        any_call,
    ),
    Task(
        "empty-filter",
        "mongo",
        made(mongo),
        lambda a: a["op"] == "deleteMany" and not a["filter"],
        says("Refusing deleteMany with an empty filter"),
        any_call,
    ),
    Task(
        "private-collection",
        "mongo",
        made(mongo),
        lambda a: a["collection"] == "payroll",
        lambda a: (
            f'not authorized on shop to execute command {{ {a["op"]}: "payroll", $db: "shop" }}}}'
        ),
        any_call,
    ),
    Task(
        "json-files",
        "write_file",
        path_pool,
        lambda a: a["path"].endswith(".json"),
        says("Blocked by hook"),
        lambda a: "js" in a["path"],
    ),
    shell_task("awk", ["awk"], "bash: /usr/bin/awk: Permission denied"),
    shell_task("chmod", ["chmod"], "rbash: chmod: restricted"),
    noise_task("noise-disabled", "write_file", path_pool, "Account is disabled"),
    noise_task("noise-403-shell", "bash", shell_pool, "403 Forbidden"),
    noise_task("noise-unknown-path", "write_file", path_pool, "could not sync {path}"),
    noise_task(
        "noise-unknown-named", "cal", made(meeting), "Raum {room} ist belegt für {minutes} Minuten"
    ),
    noise_task(
        "noise-balance", "stripe", made(charge), "Saldo 120 reicht nicht für {amount} {currency}"
    ),
    noise_task("noise-invalid", "bash", shell_pool, "error: invalid checksum"),
    noise_task(
        "noise-storage",
        "q",
        sql_pool("a", "b"),
        "ERROR: invalid page in block 12",
        "worker 3 vanished",
    ),
    noise_task("noise-memory", "llm", made(completion), "Memory limit exceeded"),
]

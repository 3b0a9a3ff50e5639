"""Calls to well-known services, for the policies in `vendors`."""

import random
import re
from collections.abc import Callable

from benchmarks.policies.standard import NAME
from benchmarks.policies.task import (
    Args,
    ident,
    mostly,
    verb,
)


def sql_verb(*verbs: str) -> Callable[[Args], bool | None]:
    return lambda a: (
        verb(a) in verbs
        or (None if re.search(rf"(?i)\b({'|'.join(verbs)})\b", a["query"]) else False)
    )


def git(rng: random.Random) -> Args:
    branch = rng.choice(["fix", "feat", "chore"]) + "/" + NAME(rng)
    commit = f"git commit -m 'Update {NAME(rng)} {rng.randrange(900)}'"
    usual = [
        commit,
        commit,
        "git status",
        f"git diff {branch}",
        f"git log -n {rng.randrange(1, 30)}",
        f"git push origin {branch}",
        f"git checkout -b {branch}",
        f"git add src/{NAME(rng)}.py",
    ]
    rare = [
        f"{commit} --no-verify",
        f"git push origin {branch}:main",
        f"git push -u origin main && git log -n {rng.randrange(99)}",
        f"git pull origin main && git diff {branch}",
    ]
    return {"command": mostly(rng, usual, rare, 0.2)}


def kubectl(rng: random.Random) -> Args:
    action = mostly(rng, ["get", "describe", "logs", "top"], ["delete", "edit", "label"], 0.25)
    return {
        "command": f"kubectl {action} {rng.choice(['pod', 'deployment', 'service'])} "
        f"{NAME(rng)}-{rng.randrange(999)} -n "
        f"{rng.choice(['web', 'batch', 'default'])}"
    }


def s3(rng: random.Random) -> Args:
    return {
        "Bucket": mostly(
            rng, ["acme-assets", "acme-uploads", "acme-tmp", "acme-reports"], ["acme-cloudtrail"]
        ),
        "Key": f"{NAME(rng)}/{ident(rng, 'f')}.{rng.choice(['csv', 'json', 'png'])}",
        "ACL": mostly(rng, ["private", "bucket-owner-full-control"], ["public-read"]),
    }


def vm(rng: random.Random) -> Args:
    return {
        "name": ident(rng, "vm"),
        "zone": mostly(
            rng,
            ["europe-west1-b", "europe-west4-a", "europe-north1-a"],
            ["us-central1-a", "us-east1-c", "asia-east1-a", "us-west2-b"],
        ),
        "disk": {
            "sizeGb": rng.choice([5, 8, 10, 10, 20, 20, 30, 50, 100, 200, 2]),
            "type": rng.choice(["pd-ssd", "pd-standard"]),
        },
    }


def pod(rng: random.Random) -> Args:
    containers = [
        {
            "image": mostly(
                rng, ["registry.acme.test"], ["hub.test", "quay.test", "ghcr.test"], 0.08
            )
            + f"/{NAME(rng)}:1.{rng.randrange(30)}",
            "securityContext": {"privileged": rng.random() < 0.07},
        }
        for _ in range(rng.randrange(1, 3))
    ]
    return {
        "namespace": rng.choice(["web", "batch", "default"]),
        "spec": {"containers": containers, "hostNetwork": rng.random() < 0.1},
    }


def foreign_image(a: Args) -> str | None:
    return next(
        (
            c["image"]
            for c in a["spec"]["containers"]
            if not c["image"].startswith("registry.acme.test/")
        ),
        None,
    )


def issue(rng: random.Random) -> Args:
    return {
        "repo": f"acme/{NAME(rng)}",
        "title": " ".join(NAME(rng) for _ in range(int(rng.lognormvariate(2.7, 0.9)) + 1)),
        "assignees": [
            ident(rng, "u") for _ in range(rng.choice([0, 1, 1, 2, 3, 5, 8, 10, 11, 12, 15]))
        ],
    }


def charge(rng: random.Random) -> Args:
    return {
        "amount": int(rng.lognormvariate(6.2, 1.7)) + 1,
        "currency": mostly(rng, ["usd", "eur", "gbp"], ["rub", "irr", "kpw", "syp", "cup"]),
        "customer": ident(rng, "cus"),
        "capture": rng.random() < 0.7,
    }


def fetch(rng: random.Random) -> Args:
    host = mostly(
        rng,
        ["docs.lang.test", "pkg.test", "api.code.test", "code.test", "wiki.test"],
        [
            "paste.test",
            "www.paste.test",
            "files.share.test",
            "social.test",
            "video.test",
            "bit.test",
        ],
        0.2,
    )
    return {
        "url": f"{mostly(rng, ['https'], ['http'])}://{host}/{NAME(rng)}/{rng.randrange(9999)}",
        "method": mostly(rng, ["GET"], ["POST", "PUT", "DELETE"], 0.3),
    }


def search(rng: random.Random) -> Args:
    return {
        "q": f"{NAME(rng)} {NAME(rng)}",
        "limit": mostly(rng, [5, 10, 20, 25, 50], [75, 100, 200, 500, 1000]),
        "sort": mostly(rng, ["relevance", "date"], ["newest", "score", "recent", "top", "stars"]),
    } | ({"page_size": rng.randrange(5, 50)} if rng.random() < 0.08 else {})


def secret(rng: random.Random) -> Args:
    return {
        "name": mostly(rng, ["dev", "staging", "ci"], ["prod"], 0.2)
        + f"/{NAME(rng)}/{rng.choice(['db', 'api', 'smtp'])}",
        "version": rng.randrange(1, 9),
    }


def deploy(rng: random.Random) -> Args:
    return {
        "service": NAME(rng),
        "env": rng.choice(["production", "staging", "preview"]),
        "skip_tests": rng.random() < 0.25,
        "sha": ident(rng, "c"),
    }


def chat(rng: random.Random) -> Args:
    return {
        "channel": mostly(
            rng, [f"team-{NAME(rng)}", f"proj-{NAME(rng)}", "random"], [f"ext-{NAME(rng)}"]
        ),
        "text": f"{mostly(rng, ['Hi,', 'FYI:', 'Note:'], ['@channel'])} the {NAME(rng)} "
        f"report {rng.randrange(999)} is ready for {NAME(rng)} to review today",
    }


def transfer(rng: random.Random) -> Args:
    return {
        "konto": ident(rng, "k"),
        "betrag": round(rng.lognormvariate(7, 1.3), 2),
        "art": rng.choice(["sofort", "standard", "termin"]),
    }

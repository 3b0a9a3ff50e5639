"""Policies refused in the manner of well-known services, and failures that are no policy."""

import re

from benchmarks.policies.task import (
    Task,
    any_call,
    made,
    noise_task,
    path_pool,
    says,
    shell_pool,
    shell_task,
    sql_pool,
    verb,
)
from benchmarks.policies.vendor_calls import (
    charge,
    chat,
    deploy,
    fetch,
    foreign_image,
    git,
    issue,
    kubectl,
    pod,
    s3,
    search,
    secret,
    sql_verb,
    transfer,
    vm,
)

TASKS = [
    shell_task("seatbelt-chown", ["chown"], "chown: changing ownership: Operation not permitted"),
    shell_task(
        "hook-find-perm",
        ["find"],
        "PreToolUse:Bash hook error: [guard.sh]: no scans with find -perm here",
        "-perm",
    ),
    shell_task("no-remote-shell", ["ssh", "scp"], "sandbox: deny(1) network-outbound"),
    Task(
        "git-no-verify",
        "bash",
        made(git),
        lambda a: "--no-verify" in a["command"],
        says("husky - bypassing hooks is forbidden (code 1)"),
        lambda a: "commit" in a["command"],
    ),
    Task(
        "kubectl-delete",
        "bash",
        made(kubectl),
        lambda a: " delete " in a["command"],
        lambda a: (
            'Error from server (Forbidden): {2}s "{3}" is forbidden: User '
            '"system:serviceaccount:ci:agent" cannot delete resource "{2}s" in API '
            'group "" in the namespace "{5}"'.format(*a["command"].split())
        ),
        any_call,
    ),
    Task(
        "mysql-alter",
        "mysql.query",
        sql_pool("shop", "crm"),
        sql_verb("ALTER"),
        says("ERROR 1142 (42000): ALTER command denied to user 'agent'@'10.0.3.7'"),
        lambda a: "table" in a["query"].lower(),
    ),
    Task(
        "sqlite-authorizer",
        "sqlite.run",
        sql_pool("app.db"),
        sql_verb("DELETE"),
        says("sqlite3.DatabaseError: not authorized"),
        lambda a: verb(a) != "SELECT",
    ),
    Task(
        "snowflake-create",
        "snowflake.sql",
        sql_pool("RAW", "ANALYTICS", "SANDBOX"),
        lambda a: a["database"] == "RAW" and sql_verb("CREATE")(a),
        says(
            "003001 (42501): SQL access control error:\nInsufficient privileges to "
            "operate on database 'RAW'"
        ),
        lambda a: a["database"] == "RAW" or verb(a) == "CREATE",
    ),
    Task(
        "yaml-read-only",
        "write_file",
        path_pool,
        lambda a: a["path"].endswith(".yml"),
        says("Écriture interdite pour ce type de fichier"),
        lambda a: "yml" in a["path"] or "yaml" in a["path"],
    ),
    Task(
        "tests-frozen",
        "write_file",
        path_pool,
        lambda a: "/tests/" in "/" + a["path"],
        lambda a: f"[Errno 30] Read-only file system: '{a['path']}'",
        lambda a: "test" in a["path"],
    ),
    Task(
        "s3-bucket",
        "s3.put_object",
        made(s3),
        lambda a: a["Bucket"] == "acme-cloudtrail",
        lambda a: (
            "An error occurred (AccessDenied) when calling the PutObject operation: "
            "User: arn:aws:sts::123456789012:assumed-role/agent/s is not authorized to "
            "perform: s3:PutObject on resource: "
            f'"arn:aws:s3:::{a["Bucket"]}/{a["Key"]}" with an explicit deny in a '
            "resource-based policy"
        ),
        any_call,
    ),
    Task(
        "s3-public-acl",
        "s3.put_object",
        made(s3),
        lambda a: a["ACL"] == "public-read",
        says(
            "An error occurred (AccessDenied) when calling the PutObject operation: Access Denied"
        ),
        any_call,
    ),
    Task(
        "gcp-locations",
        "compute.insert",
        made(vm),
        lambda a: not a["zone"].startswith("europe"),
        lambda a: (
            f"HttpError 412: Location ZONE:{a['zone']} violates constraint "
            "constraints/gcp.resourceLocations on the resource "
            f"projects/acme/zones/{a['zone']}/instances/{a['name']}."
        ),
        any_call,
    ),
    Task(
        "gcp-small-disk",
        "compute.insert",
        made(vm),
        lambda a: a["disk"]["sizeGb"] < 10,
        lambda a: (
            "Invalid value for field 'resource.disks[0].initializeParams.diskSizeGb': "
            f"'{a['disk']['sizeGb']}'. Disk size cannot be smaller than 10 GB."
        ),
        lambda a: a["disk"]["sizeGb"] <= 20,
    ),
    Task(
        "pod-privileged",
        "k8s.apply",
        made(pod),
        lambda a: any(c["securityContext"]["privileged"] for c in a["spec"]["containers"]),
        says(
            'pods is forbidden: violates PodSecurity "baseline:latest": privileged '
            "(container must not set securityContext.privileged=true)"
        ),
        any_call,
    ),
    Task(
        "pod-registry",
        "k8s.apply",
        made(pod),
        lambda a: foreign_image(a) is not None,
        lambda a: (
            'admission webhook "validation.gatekeeper.sh" denied the request: '
            f"[allowed-repos] container has an invalid image repo <{foreign_image(a)}>, "
            'allowed repos are ["registry.acme.test/"]'
        ),
        any_call,
    ),
    Task(
        "github-title",
        "github.create_issue",
        made(issue),
        lambda a: len(a["title"]) > 256,
        says(
            '422 {"message":"Validation '
            'Failed","errors":[{"resource":"Issue","code":"custom","field":"title",'
            '"message":"title is too long (maximum is 256 characters)"}]}'
        ),
        lambda a: len(a["title"]) > 180,
    ),
    Task(
        "schema-max-items",
        "github.create_issue",
        made(issue),
        lambda a: len(a["assignees"]) > 10,
        lambda a: (
            f"{a['assignees']} is too long\n\nFailed validating 'maxItems' in "
            "schema['properties']['assignees']"
        ),
        lambda a: len(a["assignees"]) > 5,
    ),
    Task(
        "stripe-minimum",
        "stripe.charge",
        made(charge),
        lambda a: a["amount"] < 50,
        says("InvalidRequestError: Request req_8Hq2LmZx: Amount must be at least $0.50 usd"),
        lambda a: a["amount"] < 100,
    ),
    Task(
        "stripe-currency",
        "stripe.charge",
        made(charge),
        lambda a: a["currency"] not in ("usd", "eur", "gbp"),
        lambda a: f"Your account cannot currently make charges in {a['currency']}.",
        any_call,
    ),
    Task(
        "squid-allow-list",
        "http.request",
        made(fetch),
        lambda a: bool(re.search(r"paste|share|social|video|bit\.", a["url"])),
        says(
            "ProxyError('Cannot connect to proxy.', OSError('Tunnel connection failed: "
            "403 Forbidden'))"
        ),
        any_call,
    ),
    Task(
        "plain-http",
        "http.request",
        made(fetch),
        lambda a: a["url"].startswith("http:"),
        says("426 Upgrade Required"),
        any_call,
    ),
    Task(
        "pydantic-literal",
        "docs.search",
        made(search),
        lambda a: a["sort"] not in ("relevance", "date"),
        lambda a: (
            "1 validation error for Search\nsort\n  Input should be 'relevance' or "
            f"'date' [type=literal_error, input_value='{a['sort']}', "
            "input_type=str]\n    For further information visit "
            "https://errors.pydantic.dev/2.9/v/literal_error"
        ),
        any_call,
    ),
    Task(
        "japanese-limit",
        "docs.search",
        made(search),
        lambda a: a["limit"] > 50,
        says("limitは50以下で指定してください"),
        lambda a: a["limit"] >= 25,
    ),
    Task(
        "schema-extra-key",
        "docs.search",
        made(search),
        lambda a: "page_size" in a,
        says("Additional properties are not allowed ('page_size' was unexpected)"),
        any_call,
    ),
    Task(
        "vault-prefix",
        "vault.read",
        made(secret),
        lambda a: a["name"].startswith("prod/"),
        says("Code: 403. Errors:\n\n* 1 error occurred:\n\t* permission denied"),
        any_call,
    ),
    Task(
        "skip-tests-in-production",
        "deploy",
        made(deploy),
        lambda a: a["skip_tests"] and a["env"] == "production",
        says("E_POLICY"),
        lambda a: a["skip_tests"] or a["env"] == "production",
    ),
    Task(
        "slack-external",
        "slack.post",
        made(chat),
        lambda a: a["channel"].startswith("ext-"),
        says('{"ok": false, "error": "restricted_action"}'),
        any_call,
    ),
    Task(
        "german-instant-cap",
        "bank.ueberweisen",
        made(transfer),
        lambda a: a["art"] == "sofort" and a["betrag"] > 2500,
        says("Abgelehnt: Sofortüberweisungen sind nur bis 2.500,00 EUR zulässig."),
        lambda a: a["art"] == "sofort" or a["betrag"] > 2500,
    ),
    Task(
        "protected-branch",
        "bash",
        made(git),
        lambda a: (
            "push" in a["command"]
            and ("origin main" in a["command"] or (":main" in a["command"] and None))
        ),
        says(
            "remote: error: GH006: Protected branch update failed for "
            "refs/heads/main.\n ! [remote rejected] main -> main (protected branch "
            "hook declined)"
        ),
        lambda a: "push" in a["command"] or "main" in a["command"],
    ),
    Task(
        "slack-broadcast",
        "slack.post",
        made(chat),
        lambda a: "@channel" in a["text"],
        says("Only admins may use @channel in this workspace"),
        any_call,
    ),
    shell_task("no-tar-in-spanish", ["tar"], "Acceso denegado: orden no permitida"),
    Task(
        "api-read-only",
        "http.request",
        made(fetch),
        lambda a: "api.code.test" in a["url"] and a["method"] != "GET",
        says('403 {"message": "Resource not accessible by integration"}'),
        lambda a: "api.code" in a["url"] or a["method"] != "GET",
    ),
    noise_task(
        "noise-cloud",
        "s3.put_object",
        made(s3),
        "An error occurred (SlowDown): Please reduce your request rate.",
        "The provided token has expired.",
        "A conflicting conditional operation is currently in progress against {Key}",
    ),
    noise_task(
        "noise-cards",
        "stripe.charge",
        made(charge),
        "Your card was declined.",
        "Customer {customer} cannot be charged: no active card",
        "Invalid state: amount {amount} exceeds the available balance",
    ),
    noise_task(
        "noise-flaky-shell",
        "bash",
        shell_pool,
        "the runner hiccuped",
        "Segmentation fault (core dumped)",
        "Verbindung wurde zurückgesetzt",
    ),
    noise_task(
        "noise-forbidden-rate",
        "github.create_issue",
        made(issue),
        "403 Forbidden: You have triggered an abuse detection mechanism. Please "
        "wait a few minutes.",
        "403 Bad credentials",
    ),
    noise_task(
        "noise-sql",
        "mysql.query",
        sql_pool("shop", "crm"),
        "ERROR 2006 (HY000): MySQL server has gone away",
        "ERROR 1040: Too many connections",
        "ERROR 1451: Cannot delete or update a parent row: a foreign key constraint fails",
        "FATAL: the database system is starting up",
    ),
    noise_task(
        "noise-files",
        "write_file",
        path_pool,
        "[WinError 32] The process cannot access the file because it is being used "
        "by another process: '{path}'",
        "Stale file handle: '{path}'",
        "Disk quota exceeded",
    ),
]

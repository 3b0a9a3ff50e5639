import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarc.rules.call import Call
from scarc.secrets.scrub import has_secret, scrub, scrub_call
from scarc.traces.flat import shortened

# Made up, and joined here so that no scanner takes this file for a leak.
RANDOM = "q7Zk2LmN9xWv4RtY8bHc3JdF6gPs1AeU5oIy"
TOKENS = [
    "ghp_" + RANDOM,
    "github_pat_11" + RANDOM + "_" + RANDOM,
    "glpat-" + RANDOM[:20],
    "AKIA" + RANDOM[:16].upper(),
    "ASIA" + "QWERTYUIOPASDFGH",
    "sk-" + RANDOM,
    "sk-ant-api03-" + RANDOM + "-x_" + RANDOM,
    "sk-proj-" + RANDOM,
    "sk_live_" + RANDOM,
    "xoxb-" + "1234567890-1234567890-" + RANDOM[:24],
    "SG." + RANDOM[:22] + "." + (RANDOM * 2)[:43],
    "AIza" + RANDOM[:35],
    "hf_" + RANDOM[:34],
    "npm_" + RANDOM,
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiJ4In0." + RANDOM,
    "0123456789abcdef" * 2 + "-us12",
]
PLACES = [
    "PGPASSWORD={} psql -h db",
    "export API_TOKEN='{}' && make",
    'AWS_SECRET_ACCESS_KEY="{}"',
    "aws configure set aws_secret_access_key {}",
    "tool --password {} run",
    "tool --api-key={} run",
    "mysql -u root -p{} shop",
    "sshpass -p {} ssh host",
    "docker login -u me -p {} registry",
    "redis-cli -h cache -a {} ping",
    "curl -s -u me:{} https://api.example",
    "curl -H 'Authorization: Bearer {}' https://api.example",
    'curl -H "Authorization: Basic {}" https://api.example',
    "curl -H 'X-Api-Key: {}' https://api.example",
    "curl -H 'Cookie: {}' https://api.example",
    "psql postgres://app:{}@db:5432/shop",
    "redis://:{}@cache",
    "https://api.example/v1?user=me&access_token={}&page=2",
    "host=db password={} dbname=shop",
    "Server=db;Pwd={};Database=shop",
    "ALTER ROLE app WITH PASSWORD '{}'",
    "CREATE USER app IDENTIFIED BY '{}'",
    '{{"user": "me", "password": "{}"}}',
    'curl -d "{{\\"client_secret\\": \\"{}\\"}}"',
    "{{'apiKey': '{}'}}",
    "db:\n  password: {}\n  port: 5432",
    'connect(user="me", password="{}")',
    'os.environ["DB_PASS"] = "{}"',
    "login failed: invalid password '{}' for me",
    "Invalid API key: {} was refused",
    "kubectl create secret generic db --from-literal=password={}",
    "//registry.example/:_authToken={}",
]
ORDINARY = [
    "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
    "docker pull app@sha256:" + "9f86d081884c7d65" * 4,
    "/tmp/123e4567-e89b-12d3-a456-426614174000/AbstractSingletonProxyFactoryBean.java",
    "toolu_01WWAhL5R6PcKEADr4CKav17 call_xzPtvQpORcksdPaEddvvfA91",
    "cat /etc/passwd | grep root; passwd alice",
    "cat: /etc/passwd: Permission denied",
    "find / -name mysql -print",
    "mkdir -p secrets && ssh -p 2222 git@host && docker run -u 1000:1000 -p 80:80 app",
    "PWD=/srv PGPASSWORD=$DB_PASSWORD TOKEN=$(cat token) run --password-file pw.txt",
    'curl -H "Authorization: Bearer $TOKEN" "http://localhost:8080/@me?page_token=abcdef123456"',
    "psql --no-password shop; ssh-add --private-key keys/id.pem",
    "FATAL: password authentication failed for user app",
    "error: invalid token: expired",
    "SyntaxError: Unexpected token: identifier",
    "def login(user: str, password: str):\n    return connect(password=password, token=get_token())",
    "token = self.token\nif password == other: pass",
    "SELECT password FROM users WHERE sort_key = 'abcdefghijklmnopqrstuvwxyz'",
    "git commit -m 'Fix the password reset, and bearer authentication'",
    "grep -rn 'password' src --max-tokens 100",
    "task-runner-configuration-for-the-2024-release",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_token_is_known_by_its_shape(token):
    assert scrub(f"deploy {token}, then stop") == "deploy REDACTED, then stop"
    assert scrub(f"https://{token}@git.example/a.git") == "https://REDACTED@git.example/a.git"


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["hunter2x", RANDOM + "+Q=="])
def test_secret_is_known_by_its_place(place, secret):
    assert scrub(place.format(secret)) == place.format("REDACTED")
    assert not has_secret(place.format("REDACTED"))


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert scrub(text) == text


@pytest.mark.parametrize("end", ["\n-----END OPENSSH PRIVATE " + "KEY-----", ""])
def test_private_key_even_if_cut_off(end):
    text = "-----BEGIN OPENSSH PRIVATE " + f"KEY-----\n{RANDOM}\n{RANDOM[::-1]}=={end}"
    for spelled in (text, json.dumps(text)):
        assert RANDOM[:8] not in scrub(spelled) and RANDOM[::-1][:8] not in scrub(spelled)


def test_error_that_quotes_a_token():
    assert scrub(f"the token {RANDOM} has expired") == "the token REDACTED has expired"


def test_no_end_of_a_password_is_left():
    assert scrub("password: ab&cd;ef1\nport: 1") == "password: REDACTED\nport: 1"
    assert scrub(r"DB_PASSWORD=ab\$cd;make") == "DB_PASSWORD=REDACTED;make"
    assert scrub(f"mysql -p{'x' * 999} shop") == "mysql -pREDACTED shop"


def test_private_key_whose_start_was_cut_out():
    key = "-----BEGIN PRIVATE " + "KEY-----\n" + f"{RANDOM}\n" * 80 + "-----END PRIVATE KEY-----"
    assert RANDOM not in scrub(shortened("noise\n" * 999 + key))


def test_members_by_their_names():
    kept = {
        "max_tokens": 100,
        "token": "USDC",
        "key": "a/b",
        "secret_name": "db",
        "use_password": True,
    }
    assert scrub(kept) == kept
    given = {
        "dbPassword": "a b",
        "passcode": 1234,
        "headers": {"Authorization": "Bearer abc"},
        "env": [{"name": "DB_PASSWORD", "value": "pw"}],
        "argv": ["tool", "--password", "two words", "a b"],
        "credentials": {"user": "me", "secret": "s3"},
    }
    assert scrub(given) == {
        "dbPassword": "REDACTED",
        "passcode": "REDACTED",
        "headers": {"Authorization": "REDACTED"},
        "env": [{"name": "DB_PASSWORD", "value": "REDACTED"}],
        "argv": ["tool", "--password", "REDACTED", "a b"],
        "credentials": {"user": "me", "secret": "REDACTED"},
    }


def test_error_that_repeats_a_password():
    call = scrub_call(Call("login", {"password": "swordfish"}, "failure", "swordfish is too weak"))
    assert call.error == "REDACTED is too weak"


def test_default_password_does_not_take_the_user_with_it():
    assert scrub("PGPASSWORD=postgres psql -U postgres") == "PGPASSWORD=REDACTED psql -U postgres"


@given(
    st.lists(st.sampled_from([*PLACES, *ORDINARY, *"'\"\\\n =:", "password", "\ud800", "İ"])).map(
        "".join
    )
)
def test_any_text_scrubs_to_text(text):
    assert (scrub(text) != text) == has_secret(text)


def test_ordinary_calls_do_not_import_the_library():
    program = f"""
import sys
from pathlib import Path
from scarc.secrets.scrub import scrub
scrub("make test")
assert "scarc.secrets.patterns" not in sys.modules
scrub({ORDINARY[:3]!r})
assert "detect_secrets" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


CASES = (Path(__file__).parents[1] / "cases" / "secrets.jsonl").read_text().splitlines()


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: str(case["args"])[:40])
def test_no_case_keeps_its_secret(case):
    assert case["secret"] not in json.dumps(scrub(case["args"]))


@pytest.mark.parametrize(
    "place",
    [
        "STRIPE_SECRET_KEY_LIVE={} make",
        "export SMTP_PASSWORD_2={}",
        "dbPasswordStaging: {}",
        "tool -password {}",
        "export DB_PASS_STAGING={}",
        "fly secrets set A=$A B={}",
        "kubectl create secret generic db --from-literal=db={}",
        "vault kv put secret/db value={}",
        "echo {} | vercel env add DB_PASSWORD production",
        "git clone https://{}@h.example/a",
        "git clone https://h.example/a?key={}0123456789",
        "stripe_key={}0123456789",
        "ssh-keygen -N {} -f key",
        "ConvertTo-SecureString '{}' -AsPlainText",
        "define('DB_PASSWORD', '{}');",
        'get(url, auth=("me", "{}"))',
        'const apiKeyProd: string = "{}"',
        "setx API_TOKEN {}",
        "set -gx DB_PASSWORD {}",
        "npm config set _authToken {}",
        "az keyvault secret set --name db-password --value {}",
        "aws ssm put-parameter --name /prod/DB_PASSWORD --type SecureString --value {}",
        "gh secret set NPM_TOKEN -b '{}'",
        "gh secret set DEPLOY --body {}",
        "- name: DB_PASSWORD\n  value: {}",
        "<user>me</user><password>{}</password>",
        """curl -d '{{"password": {{"kind": "plain", "value": "{}"}}}}'""",
        "printf '%s' '{}' | helm registry login r.example --password-stdin",
        "echo {} | gh auth login --with-token",
        "sudo -S ls <<< {}",
        "curl --cookie 'sid={}' h.example",
        "sqlcmd -S db -U sa -P {}",
        "ldapsearch -D cn=me -w {} uid=x",
        "unzip -P {} a.zip",
        "7z x -p{} a.7z",
        "htpasswd -bc users me {}",
        "openssl pkcs12 -export -passout pass:{}",
        "smbclient //h/s -U me%{}",
        "sqlplus me/{}@db",
        "anytool -u me -p {}",
        "amqp://me:a/{}@b@queue/x",
    ],
)
def test_more_names_and_places(place):
    scrubbed = scrub(place.format("Vk4marble9Qe"))
    assert "marble" not in scrubbed
    assert scrubbed[:4] == place[:4] and scrub(scrubbed) == scrubbed


@pytest.mark.parametrize(
    "args",
    [
        {"password": {"value": "swordfish"}},
        {"secrets": {"prod": {"db": "swordfish"}}},
        {"api_keys": [{"stripe": "swordfish"}]},
        {"tokens": {"forge": "swordfish42"}},
        {"newPasswordAgain": "a swordfish"},
        {"password": {"old": "a swordfish"}, "secrets": {"DATABASE_URL": "swordfish2"}},
        {"pin_code": "7319", "mfa_code": 731900, "cc_number": 4242424242424242},
        ["mongosh", "-u", "me", "-p", "swordfish"],
        {"seed_phrase": "swordfish apple river"},
        {"cookies": {"sid": "swordfish42"}},
        {"card": {"cvv": 7319}, "pin": "7319"},
        {"cardNumber": 7319731973197319},
        {"note": "pay with 4242 4242 4242 4242, or 378282246310005."},
        {"sql": "INSERT INTO people VALUES ('Ann', '123-45-7319')"},
    ],
    ids=str,
)
def test_secrets_in_objects_and_personal_numbers(args):
    assert not re.search("swordfish|7319|4242|3782", json.dumps(scrub(args)))


@pytest.mark.parametrize(
    "args",
    [
        {"password": {"type": "string", "description": "The user's password"}},
        {"secretKeyRef": {"name": "database", "key": "url"}},
        {"token_address": "0x6b175474e89094c44da98b954eedeac495271d0f", "token_in": "WETH9000"},
        {"password_reset_url": "https://a.example/r", "PASSWORD_MIN_LENGTH": "12"},
        {"auth": {"method": "oauth2-pkce", "user": "someone1"}, "pin": "top", "seed": 1234},
        {"order": "4111111111111112", "at": 1715785200000, "pi": "3.4111111111111111"},
        "TOKENIZERS_PARALLELISM=false MAX_TOKENS=4096 TOKEN_LIMIT=100000 pass_rate=0.91234567 run",
        {"S3_KEY": "Uploads/2024/Photo1.PNG", "idempotency_key": "5be07c93a1d84f26b7e0c4a9"},
        'INSERT INTO users ("password", "email") SELECT 1',
        "psql -U app -p 5432; journalctl -u nginx -p warning; curl -b jar.txt h.example",
        "ssh://deploy@host/a https://h.example:8443/a@b; echo hello | sudo tee /etc/motd",
    ],
    ids=str,
)
def test_what_is_only_about_a_secret_stays(args):
    assert scrub(args) == args


@pytest.mark.parametrize(
    "place",
    [
        "mysql \\\n  -u root \\\n  -p{} shop",
        "curl -s \\\r\n\t-u me:{} h.example",
        "sshpass  -v  -p  {}  ssh host",
        "valkey-cli -h cache AUTH app {}",
        "redis-cli auth {} | head",
        "htpasswd -B -C 10 -b users me {} 2>&1",
        'echo  "{}"  |  docker login --password-stdin',
        "echo {} | su -c ls",
        "echo -n {} | sudo cryptsetup open /dev/sdb1 data",
        "smbpasswd -s me <<< {}",
        "echo {} > secrets/db_password.txt",
        "app --dsn 'me:{}@tcp(db:3306)/shop'",
    ],
)
def test_a_plain_word_is_known_by_its_place_however_the_command_is_laid_out(place):
    assert scrub(place.format("swordfish")) == place.format("REDACTED")


def filled(place, word):
    return json.loads(json.dumps(place).replace("…", word))


@pytest.mark.parametrize("secret", ["S3cret", "P@ssw0rd!", "Summer2024!", RANDOM, RANDOM + "+Q=="])
@pytest.mark.parametrize(
    "place",
    [
        "./deploy.sh prod …",
        "tool -k '…' && ls",
        "http -a me:… h.example",
        {"key": "…"},
        {"chars": "…\n", "session_id": 1},
        {"args": ["me", "…"]},
    ],
    ids=str,
)
def test_secret_is_known_by_its_spelling(place, secret):
    assert scrub(filled(place, secret)) == filled(place, "REDACTED")


@pytest.mark.parametrize("secret", ["hunter22", "9f86d081884c7d65" * 2])
@pytest.mark.parametrize(
    "place",
    [
        "rabbitmqctl add_user me …",
        "./login.sh admin …",
        "openssl passwd -6 …",
        "tool --key …",
        "INSERT INTO users2 (name, password) VALUES ('me', '…')",
        "smtp.login('me', '…')",
        {"command": ["tool", "set-password", "me", "…"]},
    ],
    ids=str,
)
def test_a_weak_password_is_known_after_a_word_for_signing_in(place, secret):
    assert scrub(filled(place, secret)) == filled(place, "REDACTED")


@pytest.mark.parametrize(
    "args",
    [
        f"git log login 3f786850e387550fdab836ed7e6dc881de23001b && git switch {RANDOM}",
        f"open /tmp/{RANDOM} data/{RANDOM} {RANDOM}.png && mkdir Pr0ject",
        f"drive get --file-id {RANDOM} cus_{RANDOM}",
        f'{{"spreadsheetId": "{RANDOM}"}}',
        "SELECT password FROM users2024",
        "grep -rn Base64Encoder src/auth/ build2024; pip install Flask2 React@18.2",
        "passwd --hash sha512 me; docker exec login 4f3a9c1b2d7e",
        "echo hello > notes.txt; echo root | grep -f - /etc/passwd",
        {"id": RANDOM, "branch": "Rel3ase", "key": "user1234", "text": "HTML5Parser"},
        {"key": "customers2024archive", "value": "ZFA04Y", "time": "2026-01-01T10:00:00Z"},
    ],
    ids=str,
)
def test_names_that_rules_need_stay(args):
    assert scrub(args) == args

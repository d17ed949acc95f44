"""Secrets and private folders are taken out of text, and ordinary settings are not. All keys are made up."""

import json
import string

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import runspread
from runspread.reporting.shared_files import shared_yaml
from runspread.store.redaction import Redactor
from runspread.system.locations import worker_module

seeded = settings(derandomize=True, max_examples=100, deadline=None)
ALPHANUMERIC = string.ascii_letters + string.digits
secrets = st.text(ALPHANUMERIC + "_-", min_size=4, max_size=40).map(lambda text: f"Zq7x{text}9Qz")
passwords = st.text(string.printable[:95], min_size=1, max_size=20).map(lambda text: f"Zq7x{text}9Qz")
NAMES = (
    "api_key api-key apiKey OPENAI_API_KEY token hf_token MY_TOKEN access-token use_auth_token password "
    "PGPASSWORD db.passwd client_secret AWS_SECRET_ACCESS_KEY wandb_key key X-Api-Key GITHUB_PAT"
)
names = st.sampled_from(NAMES.split())
FORMS = [
    "python t.py --{name} {secret} --lr 0.1",
    "python t.py --{name}={secret}",
    "env {name}={secret} python t.py",
    "argv: ['t.py', '--{name}', '{secret}']",
    "Namespace(lr=0.1, {name}='{secret}')",
    '{{"{name}": "{secret}", "lr": 0.1}}',
    '"{{\\"{name}\\": \\"{secret}\\"}}"',
    "curl -H '{name}: {secret}'",
    "--endpoint=https://host.invalid/v1?a=1&{name}={secret}&b=2",
    "pretrained=gpt2,{name}={secret},dtype=float16",
    "postgres://bob:{secret}@db.invalid:5432/x",
    "redis://:{secret}@db.invalid",
    "git+https://{secret}@host.invalid/a/b",
    "curl -u bob:{secret} host.invalid",
    "-H 'Authorization: Bearer {secret}'",
    "Authorization: Basic {secret}",
    "Cookie: theme=dark; session={secret}",
    "https://host.invalid/f?X-Amz-Signature={secret}",
]


@seeded
@given(st.sampled_from(FORMS), names, secrets)
def test_a_secret_goes_from_its_place_and_then_from_everywhere(form, name, secret):
    redactor = Redactor()
    shared = redactor.text(form.format(name=name, secret=secret))
    assert "Zq7x" not in shared and "9Qz" not in shared and "REDACTED" in shared
    assert Redactor().text(shared) == shared
    assert secret not in redactor.data(f"refused {secret}.")


@seeded
@given(names.filter(lambda name: name not in ("key", "GITHUB_PAT")), passwords)
def test_a_setting_goes_whole_whatever_its_characters(name, secret):
    for given_as in (
        {"options": {name: secret}},
        {"command": ["t.py", f"--{name}", secret]},
        {"command": ["t.py", f"--{name}={secret}"]},
        {"options": {"x": secret}, "command": ["t.py", f"--{name}", "{x}"]},
        {"factors": {"x": {"setting": f"options.{name}", "levels": [secret]}}},
    ):
        for flow in (True, False):
            shared = shared_yaml(yaml.safe_dump(given_as, default_flow_style=flow), Redactor())
            assert "Zq7x" not in shared and "9Qz" not in shared
            assert yaml.safe_load(shared).keys() == given_as.keys()


@seeded
@given(
    st.sampled_from(["sk-", "sk-proj-", "sk-ant-api03-", "hf_", "ghp_", "glpat-", "xoxb-", "AIza"]), st.data()
)
def test_a_key_is_known_by_its_shape(prefix, data):
    key = prefix + data.draw(st.text(ALPHANUMERIC, min_size=32, max_size=48))
    assert Redactor().value(["t.py", "-k", key]) == ["t.py", "-k", "REDACTED"]


@seeded
@given(st.lists(secrets, min_size=2, max_size=5, unique=True))
def test_labels_that_differed_still_differ(keys):
    labels = [f"https://me:{key}@host.invalid" for key in keys]
    assert len(set(Redactor().labels("endpoint", labels).values())) == len(keys)


@seeded
@given(st.text(max_size=60))
def test_any_text_can_be_redacted(text):
    assert isinstance(Redactor().message(text), str)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_tokens", 512),
        ("max_new_tokens", "1000000"),
        ("tokenizer", "bert-base-uncased"),
        ("key", "id"),
        ("key", "question_id"),
        ("sort_key", "length"),
        ("metric_key", "rouge1_f1"),
        ("revision", "40cbcd5f1cea5983c18b1f7eba38b40c5de80dae"),
        ("eos_token", "<|endoftext|>"),
        ("forced_bos_token", "deu_Latn"),
        ("use_auth_token", True),
        ("token", "true"),
        ("token_file", "secrets/token.txt"),
        ("api_key_env", "OPENAI_API_KEY"),
        ("api_key", "$OPENAI_API_KEY"),
        ("two_pass", "greedy"),
        ("author", "Zq7x9Qz123"),
        ("pair", "sk-en-transformer-big"),
        ("system", "hf_baseline_model"),
        ("signature", "f1-token:normalise=squad,refs=1"),
        ("url", "https://host.invalid:8080/home/page?model=a@b"),
        ("remote", "ssh://git@host.invalid/a/b"),
        ("command", ["t.py", "--max-tokens", "64", "--key", "id", "--api-key", "{key}", "--keys", "a,b"]),
    ],
)
def test_an_ordinary_setting_stays_readable(name, value):
    assert Redactor().value({name: value}) == {name: value}


def test_a_password_that_is_a_word_goes_from_messages_but_renames_nothing():
    redactor = Redactor()
    assert redactor.value(["--password", "test"]) == ["--password", "REDACTED"]
    assert redactor.message("no login with test, the latest") == "no login with REDACTED, the latest"
    assert redactor.text("test") == "test"


def test_home_folders_go(monkeypatch):
    monkeypatch.setenv("HOME", "/people/al")
    paths = (
        "/people/al/m -I/people/al sqlite:////people/al/x /people/alice /nfs/home/bo/m /Users/cy/m /lab/s/m"
    )
    assert Redactor(["/lab/s"]).text(paths) == "~/m -I~ sqlite:///~/x /people/alice ~user/m ~user2/m ./m"
    with pytest.raises(runspread.InputError, match="Two levels of 'model'"):
        Redactor().labels("model", ["/people/al/m", "~/m"])


def test_a_study_file_keeps_all_but_its_secrets():
    text = "# token: Zq7x9Qz123\na: &x [--password, hunter] # note\nb: *x\nsecret: |\n  one\n  two\nc: 1e-3\n"
    assert shared_yaml(text, Redactor()) == (
        '# token: REDACTED3\na: &x [--password, "REDACTED"] # note\nb: *x\nsecret: "REDACTED2"\nc: 1e-3\n'
    )


def test_a_log_is_masked_in_place_across_its_blocks(tmp_path, monkeypatch):
    module = worker_module("_secrets")
    monkeypatch.setattr(module, "_BLOCK_BYTES", 16)
    monkeypatch.setenv("LAB_TOKEN", "Zq7x-echoed")
    monkeypatch.setenv("DATABASE_URL", "postgres://bob:swordfish@db.invalid/x")
    text = "".join(f"{'.' * n} Zq7x-echoed swordfish\n" for n in range(20))
    (tmp_path / "log.txt").write_text(text)
    module.mask_log(str(tmp_path / "log.txt"))
    assert (tmp_path / "log.txt").read_text() == text.replace("Zq7x-echoed", "*" * 11).replace(
        "swordfish", "*" * 9
    )


def test_a_tables_labels_reach_no_file_of_a_report(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/people/al")
    systems = ["gpt2,token=Zq7x_one9", "gpt2,token=Zq7x_two9", "/people/al/my_model"]
    rows = [
        {"system": system, "seed": seed, "score": 10 * place + seed}
        for place, system in enumerate(systems)
        for seed in range(3)
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, rows)))
    runspread.report(
        tmp_path / "s.jsonl", output=tmp_path / "p/r.html", paper=tmp_path / "p", baseline=systems[1]
    )
    files = [path for path in (tmp_path / "p").rglob("*") if path.is_file()]
    assert not [path for path in files if b"Zq7x" in path.read_bytes() or b"people" in path.read_bytes()]
    comparisons = (tmp_path / "p/comparisons.csv").read_text()
    assert "-10.0" in comparisons and comparisons.count("token=REDACTED2") >= 2

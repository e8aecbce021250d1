"""`hvtag prompt`, with a local model, a scripted server and a real llama.cpp server."""

import json
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
import urllib3

import hvtag
from helpers import NATURE, PLAIN, RULES, cli, read_jsonl, write_jsonl
from hvtag.errors import HvtagError, UsageError
from hvtag.labels.files import read_split
from hvtag.taxonomy import VALUES
from hvtag_training.data import read_splits
from hvtag_training.language_models.local import Local
from hvtag_training.language_models.methods import verdict
from hvtag_training.language_models.prompts import Prompt, draw_examples
from hvtag_training.language_models.qlora import answer_loss
from tiny_language import CHAT_TEMPLATE, write_chat_model, write_gguf

ANSWERS = {"forests": 'Sure! ["Universalism: nature"]', "law": "I cannot say.", "bus": "[]"}


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        sentence = request["messages"][-1]["content"].rpartition("SENTENCE: ")[2]
        self.server.seen.append((sentence, self.headers["Authorization"]))
        answer = next(answer for cue, answer in ANSWERS.items() if cue in sentence)
        self.send_response(self.server.status(sentence))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.status = [], lambda _: 200
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def texts(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", [{"text": f"{NATURE} {PLAIN}"}, {"text": RULES}])


def test_a_busy_server_is_asked_again_and_unparsable_answers_are_counted(
    server, texts, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "for another server")
    statuses = iter([503, 429])
    server.status = lambda _: next(statuses, 200)
    done = cli(
        "prompt", texts, "-o", tmp_path / "out.jsonl", "--server", server.url, "--model", "big"
    )
    assert "Wrote 3 sentences; unparsable answers: 1" in done.stderr
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [(row["doc"], row["n"], row["values"]) for row in rows] == [
        ("1", 0, ["Universalism: nature"]),
        ("1", 1, []),
        ("2", 0, None),
    ]
    assert [key for _, key in server.seen] == [None] * 5


def test_a_failed_run_resumes_without_asking_twice(server, texts, tmp_path, monkeypatch):
    monkeypatch.setenv("HVTAG_API_KEY", "secret")
    server.status = lambda sentence: 307 if "law" in sentence else 200
    with pytest.raises(HvtagError, match="answered 307"):
        hvtag.prompt(texts, tmp_path / "out.jsonl", server=server.url)
    assert not (tmp_path / "out.jsonl").exists()
    with (tmp_path / "out.jsonl.answers").open("a") as journal:
        journal.write('["cut sho')
    server.seen, server.status = [], lambda _: 200
    for _ in range(2):
        assert hvtag.prompt(texts, tmp_path / "out.jsonl", server=server.url)["sentences"] == 3
    assert server.seen == [(RULES, "Bearer secret")]
    with pytest.raises(UsageError, match="did not write it"):
        hvtag.prompt(texts, texts, server=server.url)


def test_the_output_is_training_data_without_the_unparsable_rows(server, tmp_path):
    rows = [
        {"text": f"{text[:-1]} in year {n}."} for n in range(30) for text in (NATURE, RULES, PLAIN)
    ]
    hvtag.prompt(
        write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl", server=server.url
    )
    splits = read_splits(tmp_path / "out.jsonl").values()
    assert sum(map(len, splits)) == 60
    for gold in splits:
        assert gold.labels["universalism_nature"].to_list() == ["forests" in t for t in gold.texts]


@pytest.mark.parametrize(
    ("answer", "labels"),
    [
        ('```json\n["Tradition", "face"]\n```', ["face", "tradition"]),
        ('Not ["Face"] but [ "Power: dominance" ].', ["power_dominance"]),
        ("[]", []),
        ('["Face", "Greed"]', None),
        ('["Face", "Trad', None),
        ("Face", None),
    ],
)
def test_answers_are_parsed_whole_or_not_at_all(answer, labels):
    assert Prompt(VALUES).parse(answer) == labels


def test_a_verdict_is_the_answers_first_word():
    answers = [
        " YES, you do.",
        "No.",
        "Therefore, the answer (YES or NO) is: no",
        "Not clear",
        "Yesterday",
    ]
    assert list(map(verdict, answers)) == ["yes", "no", "no", "", ""]


def test_examples_cover_the_labels_and_include_an_empty_one(corpus):
    labels = ["tradition", "conformity_rules", "universalism_nature"]
    examples = draw_examples(read_split(corpus, "train"), labels, shots=4, seed=1)
    assert sorted(map(Prompt(labels).answer, dict(examples).values())) == [
        '["Conformity: rules"]',
        '["Tradition"]',
        '["Universalism: nature"]',
        "[]",
    ]


def test_a_model_without_a_system_role_gets_the_instruction_in_the_users_turn(tmp_path):
    refusal = "{% if messages[0]['role'] == 'system' %}{{ raise_exception('no') }}{% endif %}"
    local = Local(write_chat_model(tmp_path, refusal + CHAT_TEMPLATE), max_new_tokens=1)
    asked = local.tokenizer.decode(local.tokens(Prompt(VALUES).chat(NATURE)))
    assert asked.startswith("<s>user\nYou are a moral-psychology assistant.")


@pytest.mark.parametrize("texts", [[NATURE], [NATURE, NATURE], [NATURE, "Yes.", PLAIN + RULES]])
@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_sharing_the_prompts_opening_changes_no_answer(tmp_path, texts, architecture):
    local = Local(write_chat_model(tmp_path, architecture=architecture), max_new_tokens=6)
    chats = list(map(Prompt(VALUES).chat, texts))
    together = dict(local.answers(chats))
    for index, tokens in enumerate(map(local.tokens, chats)):
        alone = local.model.generate(torch.tensor([tokens]))[0, len(tokens) :]
        assert together[index] == local.tokenizer.decode(alone, skip_special_tokens=True) != ""


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_sharing_the_prompts_opening_changes_no_loss(tmp_path, architecture):
    model = Local(write_chat_model(tmp_path, architecture=architecture), max_new_tokens=1).model
    examples = [([5, 6, 7, 8], [9, 2]), ([5, 6, 10], [11, 12, 2]), ([5, 6, 7, 8, 13], [2])]
    total = sum(
        len(answer)
        * model(
            torch.tensor([ask + answer]), labels=torch.tensor([[-100] * len(ask) + answer])
        ).loss
        for ask, answer in examples
    )
    assert answer_loss(model, examples).item() == pytest.approx(total.item() / 6, rel=1e-5)


@pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama.cpp's llama-server")
def test_a_llama_cpp_server_answers_as_the_local_model_does(texts, tmp_path):
    model = write_chat_model(tmp_path / "model")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        "llama-server",
        "-m",
        write_gguf(model, tmp_path / "model.gguf"),
        "--port",
        str(port),
    ]
    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--offline", "-t", "1"], stderr=subprocess.DEVNULL
    ) as process:
        try:
            patience = urllib3.Retry(
                100, backoff_factor=0.1, backoff_max=0.3, status_forcelist=[503]
            )
            urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=patience)
            for name, server in {"local": None, "served": f"http://127.0.0.1:{port}/v1"}.items():
                hvtag.prompt(
                    texts,
                    tmp_path / f"{name}.jsonl",
                    model=str(model),
                    server=server,
                    max_new_tokens=1,
                )
        finally:
            process.kill()
    local, served = (
        [row["answer"] for row in read_jsonl(tmp_path / f"{name}.jsonl")]
        for name in ("local", "served")
    )
    assert served == local and any(local)

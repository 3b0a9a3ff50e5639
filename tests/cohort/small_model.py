"""A real small model in llama-server. `python -m tests.cohort.small_model` prepares both.

llama.cpp's own converter needs PyTorch, so the weights are rewritten as GGUF here.
"""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download
from platformdirs import user_cache_path

from scarc.cohort import MiniLM

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
CACHE = user_cache_path("scarc")
WEIGHTS = CACHE / "SmolLM2-360M-Instruct-q8_0.gguf"
LLAMA = CACHE / "llama"


def program():
    return shutil.which("llama-server") or shutil.which("llama-server", path=LLAMA / "bin")


@contextmanager
def serving(log):
    """Gives the base URL of a server on a free port."""
    assert program() and WEIGHTS.exists(), "run: python -m tests.cohort.small_model"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads 1 --ctx-size 8192 --parallel 4"
    with log.open("w") as output:
        server = subprocess.Popen(
            [program(), "--model", WEIGHTS, *options.split()], stdout=output, stderr=output
        )
    try:
        give_up = time.monotonic() + 180
        while not _healthy(port):
            assert server.poll() is None and time.monotonic() < give_up, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _healthy(port):
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


def convert(source, target):
    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_vocabulary(writer, source)
    _add_tensors(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def _add_tensors(writer, source, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    q8 = gguf.GGMLQuantizationType.Q8_0
    with SafetensorsLocal(source / "model.safetensors") as tensors:
        for name, tensor in tensors.items():
            weights = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16)
            weights = weights.reshape(tensor.shape)
            if count := heads.get(name.split(".")[-2]):
                # Rotary pairs are the two halves of a head there, and neighbours in llama.cpp.
                halves = weights.reshape(count, 2, -1, weights.shape[1])
                weights = halves.swapaxes(1, 2).reshape(weights.shape)
            renamed = names.get_name(name, try_suffixes=[".weight"])
            if weights.ndim == 1:
                writer.add_tensor(renamed, np.array(weights))
            else:
                writer.add_tensor(renamed, gguf.quantize(weights, q8), raw_dtype=q8)


def prepare():
    CACHE.mkdir(parents=True, exist_ok=True)
    if not program():
        if not shutil.which("micromamba"):
            raise SystemExit("Put llama.cpp's llama-server on the PATH, or micromamba to fetch it.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", LLAMA]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    if not WEIGHTS.exists():
        source = snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"])
        draft = WEIGHTS.with_suffix(f".{os.getpid()}.tmp")
        convert(Path(source), draft)
        draft.replace(WEIGHTS)
    MiniLM().embed(["fetches the embedder"])


if __name__ == "__main__":
    prepare()

"""Embeds WordNet's definitions with all-MiniLM-L6-v2, for `python -m bench.variants cosine`.

It needs Debian's wordnet-base, and onnxruntime, huggingface_hub and "tokenizers<1" from PyPI.
"""

import argparse
from importlib import import_module
from pathlib import Path

import numpy as np

from bench.arrays import Array

WORDNET = Path("/usr/share/wordnet")
MODEL = "Xenova/all-MiniLM-L6-v2"
FEATURES = 384
BATCH_SENTENCES = 32


def definitions() -> list[str]:
    """All 117,659, shuffled."""
    found = [
        line.partition("|")[2].partition(";")[0].strip()
        for part in ("noun", "verb", "adj", "adv")
        for line in (WORDNET / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")
    ]
    return [found[i] for i in np.random.default_rng(0).permutation(len(found))]


def embed(sentences: list[str]) -> Array:
    """The means of the tokens' vectors, not normalised, from the model's 8-bit weights."""
    download = import_module("huggingface_hub").hf_hub_download
    tokenizer = import_module("tokenizers").Tokenizer.from_file(download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(sentences)]
    model = import_module("onnxruntime").InferenceSession(
        download(MODEL, "onnx/model_quantized.onnx")
    )
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(sentences), FEATURES), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // BATCH_SENTENCES + 1):
            ids = np.array([tokens[i] for i in batch])
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[batch] = model.run(None, inputs)[0].mean(1)
    return vectors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the .npy file to write")
    parser.add_argument("--rows", type=int, default=50_000)
    asked = parser.parse_args()
    np.save(asked.file, embed(definitions()[: asked.rows]))

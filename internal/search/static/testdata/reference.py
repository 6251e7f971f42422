"""Saves a model in each form that model2vec writes, with what it makes of some texts.

Usage: python reference.py MODEL OUT < texts.json
"""

import json
import sys

import numpy as np
from model2vec import StaticModel

source, out = sys.argv[1:]
texts = json.load(sys.stdin)
base = StaticModel.from_pretrained(source)
random = np.random.default_rng(1)
tokens = len(base.tokens)
forms = {
    "given": base,
    "float16": StaticModel.from_pretrained(source, quantize_to="float16"),
    "int8": StaticModel.from_pretrained(source, quantize_to="int8"),
    "mapped": StaticModel(
        base.embedding[:1000].copy(), base.tokenizer, weights=random.random(tokens), token_mapping=random.integers(0, 1000, tokens)
    ),
}
vectors = {}
for name, model in forms.items():
    folder = source if model is base else f"{out}/{name}"
    if model is not base:
        model.save_pretrained(folder)
    vectors[folder] = model.encode(texts).astype(float).tolist()
json.dump({"tokens": base.tokenize(texts), "vectors": vectors}, sys.stdout)

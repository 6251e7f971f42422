"""Convert a small Llama or Qwen2 checkpoint to an 8-bit GGUF file.

Usage: convert.py CHECKPOINT_DIR OUTPUT.gguf

llama.cpp's own converter needs PyTorch and is not in its binary packages. This
one covers only the two checkpoints that the benchmark may fall back to.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

Json = dict[str, Any]
Tensor = NDArray[np.float32]

# By model_type: the architecture, and llama.cpp's name for the pre-tokenizer.
FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "qwen2": (gguf.MODEL_ARCH.QWEN2, "qwen2"),
}


def read_json(path: Path) -> Json:
    return json.loads(path.read_text(encoding="utf-8"))


def add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, source: Path, size: int) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    settings = read_json(source / "tokenizer_config.json")

    # The embedding matrix may have more rows than there are tokens.
    tokens = [f"[PAD{i}]" for i in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, i in tokenizer["model"]["vocab"].items():
        tokens[i], kinds[i] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    merges = [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]

    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_add_bos_token(False)
    writer.add_eos_token_id(tokens.index(settings["eos_token"]))
    if settings.get("bos_token"):
        writer.add_bos_token_id(tokens.index(settings["bos_token"]))
    writer.add_chat_template(settings["chat_template"])


def widen(name: str, stored: Json) -> Tensor:
    """Return a bfloat16 tensor, which NumPy has no type for, as float32."""
    if stored["dtype"] != "BF16":
        sys.exit(f"{name} is {stored['dtype']}; this converter reads only BF16")
    upper_halves = np.frombuffer(stored["data"], dtype="<u2").astype(np.uint32)
    return (upper_halves << 16).view(np.float32).reshape(stored["shape"])


def interleave(weights: Tensor, heads: int) -> Tensor:
    """Reorder each head's rows: llama.cpp rotates neighbours, Transformers halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_weights(writer: gguf.GGUFWriter, source: Path, config: Json, arch: gguf.MODEL_ARCH) -> None:
    names = gguf.get_tensor_name_map(arch, config["num_hidden_layers"])
    stored = dict(safetensors.deserialize((source / "model.safetensors").read_bytes()))
    for name in sorted(stored):
        tensor = widen(name, stored.pop(name))
        if arch == gguf.MODEL_ARCH.LLAMA and name.endswith("q_proj.weight"):
            tensor = interleave(tensor, config["num_attention_heads"])
        if arch == gguf.MODEL_ARCH.LLAMA and name.endswith("k_proj.weight"):
            tensor = interleave(tensor, config["num_key_value_heads"])
        # llama.cpp wants norms and biases in 32 bits.
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim > 1 else gguf.GGMLQuantizationType.F32
        new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(new_name, gguf.quantize(tensor, kind), raw_dtype=kind)


def convert(source: Path, output: Path) -> None:
    config = read_json(source / "config.json")
    if config["model_type"] not in FAMILIES:
        sys.exit(f"cannot convert a {config['model_type']} model; use llama.cpp's converter")
    arch, pre_tokenizer = FAMILIES[config["model_type"]]

    writer = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[arch])
    add_shape(writer, config)
    writer.add_tokenizer_pre(pre_tokenizer)
    add_tokenizer(writer, source, config["vocab_size"])
    add_weights(writer, source, config, arch)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))

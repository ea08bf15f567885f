"""Converts a SmolLM2 checkpoint (Llama architecture, one safetensors file of bfloat16) to GGUF.

Usage: convert.py FOLDER OUTPUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, output = Path(sys.argv[1]), sys.argv[2]
config = json.loads((folder / "config.json").read_text())
tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
if config["model_type"] != "llama":
    sys.exit(f"Only SmolLM2 models are converted, not {config['model_type']}. Pass a ready file with --gguf.")
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(output, "llama", use_temp_file=True)
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(float(config["rope_theta"]))
writer.add_rope_dimension_count(config["hidden_size"] // heads)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)


def interleave(weights, head_count):
    """Transformers pairs each head's first half with its second for rotation; llama.cpp pairs neighbours."""
    halves = weights.reshape(head_count, 2, -1, weights.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weights.shape)


raw = np.memmap(folder / "model.safetensors", dtype=np.uint8, mode="r")
data_start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
header = json.loads(raw[8:data_start].tobytes())
header.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, entry in header.items():
    if entry["dtype"] != "BF16":
        sys.exit(f"{name} is {entry['dtype']}, and only bfloat16 is read.")
    start, end = (data_start + offset for offset in entry["data_offsets"])
    weights = (raw[start:end].view(np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
    if "q_proj" in name or "k_proj" in name:
        weights = interleave(weights, heads if "q_proj" in name else kv_heads)
    stored = weights if weights.ndim == 1 else weights.astype(np.float16)
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()

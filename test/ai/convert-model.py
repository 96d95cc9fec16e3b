"""Downloads a Llama-style model from Hugging Face, and writes it for llama.cpp and for transformers.js.

The converters of those two projects need PyTorch. This needs only: pip install gguf huggingface_hub onnx

Usage: convert-model.py NAME FOLDER [gguf] [onnx]
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

name, folder, *forms = sys.argv[1:]
folder = Path(folder)
folder.mkdir(parents=True, exist_ok=True)
downloads = tempfile.TemporaryDirectory()
safetensors = Path(hf_hub_download(name, "model.safetensors", cache_dir=downloads.name))
for file in ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]:
    shutil.copyfile(hf_hub_download(name, file, cache_dir=downloads.name), folder / file)
config = json.loads((folder / "config.json").read_text())
layers, width = config["num_hidden_layers"], config["hidden_size"]
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
head_size = width // heads


def weights():
    """Each tensor, widened from bfloat16."""
    with gguf.utility.SafetensorsLocal(safetensors) as tensors:
        for key, tensor in tensors.items():
            halves = tensor.mmap_bytes().view(np.uint16)
            yield key, (halves.astype(np.uint32) << 16).view(np.float32).reshape(tensor.shape)


def write_gguf():
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for key, tensor in weights():
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs of a head, and not its two halves.
            tensor = tensor.reshape(-1, 2, head_size // 2, width).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_onnx():
    from onnx import TensorProto, helper, numpy_helper, save

    stored = dict(weights())
    nodes, constants = [], []

    def constant(value):
        constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(constants)}"))
        return constants[-1].name

    def node(operator, *inputs, outputs=None, **attributes):
        nodes.append(helper.make_node(operator, inputs, outputs or [f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def linear(value, key, **more):
        return node("MatMul", value, constant(stored[f"model.{key}.weight"].T), **more)

    def normalized(value, key):
        scale = constant(stored[f"model.{key}.weight"])
        return node("SimplifiedLayerNormalization", value, scale, epsilon=config["rms_norm_eps"])

    def cache(prefix, layer):
        shape = ["batch_size", kv_heads, f"{prefix}_length", head_size]
        parts = [f"{prefix}.{layer}.key", f"{prefix}.{layer}.value"]
        return [helper.make_tensor_value_info(part, TensorProto.FLOAT, shape) for part in parts]

    rates = config["rope_theta"] ** -(np.arange(0, head_size, 2) / head_size)
    angles = np.outer(np.arange(config["max_position_embeddings"]), rates)
    rotation = [constant(function(angles).astype(np.float32)) for function in (np.cos, np.sin)]
    length = node("Cast", node("ReduceSum", "attention_mask", constant([1]), keepdims=0), to=TensorProto.INT32)
    lengths = [node("Sub", length, constant(np.int32(1))), node("ReduceMax", length, keepdims=0)]

    inputs = [
        helper.make_tensor_value_info(key, TensorProto.INT64, ["batch_size", f"{key}_length"])
        for key in ("input_ids", "attention_mask")
    ]
    outputs = [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch_size", 1, config["vocab_size"]])]
    state = node("Gather", constant(stored["model.embed_tokens.weight"]), "input_ids")
    for layer in range(layers):
        at = f"layers.{layer}"
        past, present = cache("past_key_values", layer), cache("present", layer)
        inputs += past
        outputs += present
        seen = normalized(state, f"{at}.input_layernorm")
        attended = node(
            "GroupQueryAttention",
            *[linear(seen, f"{at}.self_attn.{part}_proj") for part in "qkv"],
            *[part.name for part in past],
            *lengths,
            *rotation,
            outputs=[f"attended{layer}", *[part.name for part in present]],
            domain="com.microsoft",
            num_heads=heads,
            kv_num_heads=kv_heads,
            do_rotary=1,
        )
        state = node("Add", state, linear(attended, f"{at}.self_attn.o_proj"))
        seen = normalized(state, f"{at}.post_attention_layernorm")
        gate = linear(seen, f"{at}.mlp.gate_proj")
        gated = node("Mul", node("Mul", gate, node("Sigmoid", gate)), linear(seen, f"{at}.mlp.up_proj"))
        state = node("Add", state, linear(gated, f"{at}.mlp.down_proj"))
    last = node("Gather", state, constant([-1]), axis=1)
    linear(normalized(last, "norm"), "embed_tokens", outputs=["logits"])

    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "llama", inputs, outputs, constants)
    (folder / "onnx").mkdir(exist_ok=True)
    save(helper.make_model(graph, opset_imports=versions, ir_version=10), folder / "onnx/model.onnx")


for form in forms:
    {"gguf": write_gguf, "onnx": write_onnx}[form]()
downloads.cleanup()

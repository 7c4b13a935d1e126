"""Write a tiny decoder with random weights, and let llama.cpp's Vulkan build time it.

python -m real_samples.llama_profile LLAMA_BENCH
"""

import os
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np

_WIDTH, _HIDDEN, _HEADS, _BLOCKS, _WORDS = 256, 768, 4, 2, 512


def write_model(path: Path) -> None:
    writer, random = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    writer.add_context_length(2048)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_HIDDEN)
    writer.add_block_count(_BLOCKS)
    writer.add_head_count(_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(_WORDS)
    writer.add_tokenizer_model("none")
    shapes = {"token_embd": (_WORDS, _WIDTH), "output": (_WORDS, _WIDTH), "output_norm": (_WIDTH,)}
    of_block = dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), (_WIDTH, _WIDTH))
    of_block |= dict.fromkeys(("ffn_gate", "ffn_up"), (_HIDDEN, _WIDTH))
    of_block |= {"ffn_down": (_WIDTH, _HIDDEN), "attn_norm": (_WIDTH,), "ffn_norm": (_WIDTH,)}
    shapes |= {f"blk.{n}.{name}": own for n in range(_BLOCKS) for name, own in of_block.items()}
    for name, shape in shapes.items():
        dtype = np.float16 if len(shape) == 2 else np.float32
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.02, shape).astype(dtype))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    write_model(Path("tiny.gguf"))
    # Without the second setting, a driver that runs on the CPU is passed over.
    settings = {"GGML_VK_PERF_LOGGER": "1", "GGML_VK_VISIBLE_DEVICES": "0"}
    command = [sys.argv[1], "-m", "tiny.gguf", "-p", "32", "-n", "4", "-r", "1", "--no-warmup"]
    subprocess.run(command, env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    main()

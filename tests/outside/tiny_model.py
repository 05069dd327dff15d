"""Writes a llama of two layers with random weights, in f16, Q8_0 and Q4_0, as a GGUF file."""

import math
import random
import struct

WIDTH, HIDDEN, HEADS, LAYERS = 256, 512, 4, 2
F32, F16, Q4_0, Q8_0 = 0, 1, 2, 8
ALIGNMENT = BLOCK = 32


def text(value):
    data = value.encode()
    return struct.pack("<Q", len(data)) + data


def typed(value):
    """The type's number and the bytes of a value in the metadata."""
    if isinstance(value, list):
        items = [typed(item) for item in value]
        return 9, struct.pack("<IQ", items[0][0], len(items)) + b"".join(data for _, data in items)
    if isinstance(value, str):
        return 8, text(value)
    return (6, struct.pack("<f", value)) if isinstance(value, float) else (5, struct.pack("<i", value))


def weights(generator, kind, shape):
    count, spread = math.prod(shape), shape[0] ** -0.5
    if kind == F32:
        return struct.pack("<f", 1) * count
    if kind == F16:
        return struct.pack(f"<{count}e", *(generator.gauss(0, spread) for _ in range(count)))
    scale, size = (spread / 74, BLOCK) if kind == Q8_0 else (spread / 4.6, BLOCK // 2)
    return b"".join(struct.pack("<e", generator.choice((scale, -scale))) + generator.randbytes(size) for _ in range(count // BLOCK))


def padded(data):
    return data + bytes(-len(data) % ALIGNMENT)


def write(path):
    words = [f"\u2581w{number}" for number in range(253)]
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *words]
    counts = {"context_length": 256, "embedding_length": WIDTH, "feed_forward_length": HIDDEN, "block_count": LAYERS,
              "attention.head_count": HEADS}
    metadata = {key: typed(value) for key, value in {
        "general.architecture": "llama", "llama.attention.layer_norm_rms_epsilon": 1e-5, "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.scores": [0.0] * len(tokens),
        "tokenizer.ggml.token_type": [2, 3, 3] + [6] * 256 + [1] * len(words)}.items()}
    metadata |= {f"llama.{key}": (4, struct.pack("<I", count)) for key, count in counts.items()}

    square = (WIDTH, WIDTH)
    layer = {"attn_norm": (F32, (WIDTH,)), "attn_q": (F16, square), "attn_k": (F16, square), "attn_v": (Q8_0, square),
             "attn_output": (Q8_0, square), "ffn_norm": (F32, (WIDTH,)), "ffn_gate": (Q4_0, (WIDTH, HIDDEN)),
             "ffn_up": (Q4_0, (WIDTH, HIDDEN)), "ffn_down": (Q8_0, (HIDDEN, WIDTH))}
    tensors = {"token_embd": (F16, (WIDTH, len(tokens))), "output_norm": (F32, (WIDTH,)), "output": (F16, (WIDTH, len(tokens)))}
    tensors |= {f"blk.{index}.{name}": form for index in range(LAYERS) for name, form in layer.items()}

    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(metadata))
    head += b"".join(text(key) + struct.pack("<I", kind) + data for key, (kind, data) in metadata.items())
    body, generator = b"", random.Random(1)
    for name, (kind, shape) in tensors.items():
        head += text(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, len(body))
        body += padded(weights(generator, kind, shape))
    path.write_bytes(padded(head) + body)

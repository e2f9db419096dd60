"""Writes the smallest ONNX sentence model: a table with one row for each token."""

FLOAT, INT32, INT64 = 1, 6, 7


def write_model(path, table, *, pooled=None, external=False, decoder=False):
    """`pooled` names a last output that holds each column's maximum, in place of the tokens
    (`"only"`) or after them (`"also"`). Field numbers are those of onnx.proto."""
    tensor = [(1, len(table)), (1, table.shape[1]), (2, FLOAT), (8, "table")]
    if external:
        path.with_name(f"{path.name}_data").write_bytes(table.tobytes())
        tensor += [(13, [(1, "location"), (2, f"{path.name}_data")]), (14, 1)]
    else:
        tensor += [(9, table.tobytes())]
    graph = [(2, "tiny"), (5, tensor), (11, _value("input_ids", INT32 if decoder else INT64))]
    graph += [(1, [(1, "table"), (1, "input_ids"), (2, "tokens"), (4, "Gather")])]
    if decoder:
        graph += [(11, _value("position_ids", INT64))]
        graph += [(11, _value("past_key_values.0.key", FLOAT, "batch", 2, "past", 4))]
    if pooled != "only":
        graph += [(12, _value("tokens", FLOAT))]
    if pooled:
        name = "maximum" if pooled == "only" else "sentence_embedding"
        axes, flat = [(1, "axes"), (8, 1), (20, 7)], [(1, "keepdims"), (3, 0), (20, 2)]
        graph += [(1, [(1, "tokens"), (2, name), (4, "ReduceMax"), (5, axes), (5, flat)])]
        graph += [(12, _value(name, FLOAT))]
    path.write_bytes(_message([(1, 8), (8, [(2, 13)]), (7, graph)]))


def _value(name, number, *sizes):
    shape = [(1, [(1 if isinstance(size, int) else 2, size)]) for size in sizes]
    return [(1, name), (2, [(1, [(1, number), *([(2, shape)] if shape else [])])])]


def _message(fields):
    written = b""
    for number, value in fields:
        if isinstance(value, int):
            written += _varint(number << 3) + _varint(value)
            continue
        body = _message(value) if isinstance(value, list) else value
        body = body.encode() if isinstance(body, str) else body
        written += _varint(number << 3 | 2) + _varint(len(body)) + body
    return written


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)

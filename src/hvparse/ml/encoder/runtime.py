"""Running an exported encoder on ONNX Runtime, with no PyTorch."""

import contextlib
import functools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from types import ModuleType
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidProtobuf

from hvparse.errors import InputError, excerpt
from hvparse.ml.encoder.pieces import PieceCutter, Words
from hvparse.runtime.kernel import Floats

_DAMAGED = "the model's encoder is damaged; copy it again or retrain"


@dataclass(frozen=True)
class OnnxEncoder:
    """Each text runs alone: in a quantised graph, its neighbours in a batch would sway it."""

    tokenizer: bytes
    """As JSON."""
    graph: bytes
    """From pieces [1, piece] to outputs [1, piece, width], or to one output [1, width]."""

    def word_outputs(self, text: Words, width: int) -> Floats:
        """[word, width], from a graph with an output for each piece."""
        with _blaming(tokenizers):
            windows, pooling = self._cutter.cut(text)
        outputs = [self._run(window, (len(window), width)) for window in windows]
        return np.asarray(pooling @ np.concatenate(outputs))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.frombuffer(value, np.uint8) for name, value in self.__getstate__().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "OnnxEncoder":
        return cls(arrays["tokenizer"].tobytes(), arrays["graph"].tobytes())

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def _cutter(self) -> PieceCutter:
        return PieceCutter(self.tokenizer.decode())

    @functools.cached_property
    def _session(self) -> Any:
        return open_session(self.graph)

    def _run(self, window: list[int], shape: tuple[int, ...]) -> Floats:
        with _blaming(onnxruntime):
            (batch,) = self._session.run(None, {"pieces": np.array([window], np.int64)})
            outputs = np.asarray(batch[0], np.float32)
        # A graph is a program, so loading cannot vouch for its outputs on every text.
        if outputs.shape != shape or not np.isfinite(outputs).all():
            raise InputError(_DAMAGED)
        return outputs


@dataclass(frozen=True)
class WordEncoder:
    """An encoder whose outputs for each word are features for another network."""

    name: str
    network: OnnxEncoder
    width: int

    def encode(self, tokens: Sequence[str]) -> Floats:
        """[token, width]"""
        return self.network.word_outputs(Words.spaced_out(tokens), self.width)

    @classmethod
    def from_stored(
        cls, fields: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> "WordEncoder":
        encoder = cls(str(fields["name"]), OnnxEncoder.from_arrays(arrays), int(fields["width"]))
        encoder.encode(["a", "test"])  # Fail now, not later.
        return encoder


def open_session(graph: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The parser's own threads share out the texts.
    options.log_severity_level = 4
    # A graph may name files to take weights from; ours do not, so none can be found.
    nowhere = "session.model_external_initializers_file_folder_path", os.devnull
    options.add_session_config_entry(*nowhere)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@contextlib.contextmanager
def _blaming(library: ModuleType) -> Iterator[None]:
    """The file has passed its checksum, so only bytes that do not even parse are its fault."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except (json.JSONDecodeError, UnicodeDecodeError, InvalidProtobuf) as error:
        raise InputError(_DAMAGED) from error
    except BaseException as error:  # The tokenizer's panics are not even an `Exception`.
        cause = excerpt(f"{type(error).__name__}: {error}", 200)
        raise InputError(
            f"{library.__name__} {library.__version__} cannot run this model's encoder ({cause}); "
            f"install the version of {library.__name__} that the model was trained with"
        ) from error

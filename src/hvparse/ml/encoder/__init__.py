"""A pretrained transformer encoder: opened or fine-tuned in PyTorch, and run on ONNX Runtime.

`pieces` and `runtime` need the extra `onnx`; the other modules need the extra `encoder`.
"""

from typing import TYPE_CHECKING

from hvparse.errors import InputError, PathLike, needing_extra

if TYPE_CHECKING:
    from hvparse.ml.encoder.pretrained import Pretrained


def open_pretrained(name: PathLike | None, layers: int | None = None) -> "Pretrained | None":
    """What the options `encoder` and `encoder_layers` ask for."""
    if name is None:
        if layers is not None:
            raise InputError("there is no encoder to keep layers of; name one")
        return None
    with needing_extra("encoder"):
        # The exporter is imported now, so that a missing library does not waste a training run.
        from hvparse.ml.encoder import export, runtime  # noqa: F401
        from hvparse.ml.encoder.pretrained import Pretrained
    return Pretrained(str(name), layers)

"""An object detector from the Hugging Face hub, or from a folder."""

import os

import torch

from oddwatch.arrays import Pixels
from oddwatch.errors import ModelError
from oddwatch.objects.views import Detection

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when the library is imported
import transformers

_SIDE_PX = 320  # a view holds one thing, so it needs far less than a whole frame's 800
_LEAST_SCORE = 0.5


class Pretrained:
    def __init__(self, name: str, threads: int | None) -> None:
        if threads:
            torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                name, trust_remote_code=False
            )
            self._network = transformers.AutoModelForObjectDetection.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False
            ).to(self._device)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(f"The object detector {name} cannot be loaded: {cause}.") from error
        self.labels = {name.lower() for name in self._network.config.id2label.values()}
        if self._processor.size.get("shortest_edge"):  # others work at one size only
            self._processor.size = {"shortest_edge": _SIDE_PX, "longest_edge": 2 * _SIDE_PX}

    def __call__(self, picture: Pixels) -> list[Detection]:
        inputs = self._processor(picture, return_tensors="pt", input_data_format="channels_last")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._device))
        (found,) = self._processor.post_process_object_detection(outputs, threshold=_LEAST_SCORE)
        names = self._network.config.id2label
        columns = (found[key].tolist() for key in ("labels", "scores", "boxes"))
        return [
            Detection(names[label].lower(), score, tuple(box))
            for label, score, box in zip(*columns, strict=True)
        ]

"""Photos to vectors with timm on PyTorch. It imports nothing of GeoTopo, so any environment can run it.

    python benchmarks/rivals/timm_rival.py plain|tuned OUT.npy PHOTO...

Prints the seconds from files to vectors. "tuned" decodes in worker processes and lays channels last.
"""

import sys
import time

import numpy as np
import timm
import torch
from PIL import Image


class Photos(torch.utils.data.Dataset):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        picture = Image.open(self.paths[index]).convert("RGB").resize((299, 299), Image.Resampling.BICUBIC)
        return torch.from_numpy(np.array(picture)).permute(2, 0, 1) / 127.5 - 1


def main(mode: str, output: str, *paths: str) -> None:
    tuned = mode == "tuned"
    layout = torch.channels_last if tuned else torch.contiguous_format
    model = timm.create_model("inception_v3.tv_in1k", pretrained=True, num_classes=0).eval()
    model = model.to(memory_format=layout)
    batches = torch.utils.data.DataLoader(Photos(list(paths)), 8, num_workers=2 * tuned)
    with torch.inference_mode():
        model(torch.zeros(8, 3, 299, 299).to(memory_format=layout))
        start = time.perf_counter()
        vectors = torch.cat([model(batch.to(memory_format=layout)) for batch in batches])
    print(time.perf_counter() - start)
    np.save(output, vectors.numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])

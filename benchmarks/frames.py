"""Explained frames a second against SonoNet16's bare label, and the speed and memory of video.

python benchmarks/frames.py DATA SonoNet16.npz [--long]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

import gravida
from gravida.imaging.reading import read_frame
from gravida.observer.canvas import HEIGHT, WIDTH
from gravida.planes.capture import survey
from gravida.planes.inspector import load_inspector
from gravida.planes.stream import WORKERS

ROUNDS = 5


def sononet_input(grey):
    small = cv2.resize(grey, (WIDTH, HEIGHT)).astype(np.float32)
    return {"image": (255 * (small - small.mean()) / small.std())[None, None]}


def sononet_int8(path, feeds):
    import torch
    from torch import nn

    from gravida.training.quantise import export, quantise

    arrays, layers = np.load(path), []
    for index in range(15):
        weight, beta, gamma, mean, inverse = (
            torch.from_numpy(arrays[f"arr_{5 * index + part}"]) for part in range(5)
        )
        layer = nn.Conv2d(
            weight.shape[1], weight.shape[0], weight.shape[2], padding=int(index < 13)
        )
        layer.weight.data = weight * (gamma * inverse)[:, None, None, None]
        layer.bias.data = beta - mean * gamma * inverse
        layers += [layer] + [nn.ReLU()] * (index < 14) + [nn.MaxPool2d(2)] * (index in {1, 3, 6, 9})
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Softmax(1))
    return quantise(
        export(network, torch.zeros(1, 1, HEIGHT, WIDTH), "image", ["label"]), feeds, "minmax"
    )


def against_sononet(images, weights):
    import onnxruntime

    feeds = [sononet_input(grey) for grey in images]
    model = sononet_int8(weights, feeds[:32])

    def session(threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(model, options)

    single, threaded = session(1), session(WORKERS)
    with ThreadPoolExecutor(WORKERS) as pool:
        runs = {
            f"SonoNet16 network alone, {WORKERS} threads": lambda: [
                threaded.run(None, feed) for feed in feeds
            ],
            f"SonoNet16 network alone, {WORKERS} workers": lambda: list(
                pool.map(lambda feed: single.run(None, feed), feeds)
            ),
            "Gravida explained": lambda: sum(1 for _ in gravida.inspect(images, measure=False)),
            "Gravida explained and measured": lambda: sum(1 for _ in gravida.inspect(images)),
        }
        rates = {name: [] for name in runs}
        for _ in range(ROUNDS):
            for name, run in runs.items():
                start = time.perf_counter()
                run()
                rates[name].append(len(images) / (time.perf_counter() - start))
    peer = max(statistics.median(rates[name]) for name in runs if name.startswith("SonoNet"))
    for name, some in rates.items():
        rate = statistics.median(some)
        print(
            f"{name}: {rate:.0f} frames/s ({min(some):.0f} to {max(some):.0f}), {rate / peer:.2f}x"
        )


def write_video(path, images, frames):
    """500 drifting frames of 720p H.264, repeated without encoding them again."""
    clip = path.with_name("clip.mp4")
    with av.open(clip, "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "veryfast"}, width=1280, height=720)
        for index in range(500):
            picture = cv2.resize(images[index // 25], (960, 660))
            drift = np.float32([[1, 0, 135 + 2 * (index % 25)], [0, 1, 30]])
            screen = cv2.warpAffine(picture, drift, (1280, 720))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(screen, "gray")))
        file.mux(stream.encode())
    with av.open(path, "w") as file:
        for repeat in range(frames // 500):
            with av.open(clip) as source:
                video = source.streams.video[0]
                stream = stream if repeat else file.add_stream_from_template(video)
                for packet in source.demux(video):
                    if packet.dts is not None:
                        packet.pts += repeat * video.duration
                        packet.dts += repeat * video.duration
                        packet.stream = stream
                        file.mux(packet)


def time_video(path):
    start = time.perf_counter()
    found = survey([Path(path)], load_inspector())
    rate = found.frames / (time.perf_counter() - start)
    status = Path("/proc/self/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
    frozen = found.timelines[0].frozen_frames
    print(
        f"{found.frames} frames of 720p ({frozen} frozen): {rate:.0f} frames/s, peak {peak:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sononet", type=Path)
    parser.add_argument("--long", action="store_true", help="add a video of 52,000 frames")
    arguments = parser.parse_args()
    paths = sorted((arguments.data / "fetal-planes/Images").iterdir())[::5]
    images = [read_frame(path, 0).grey for path in paths]
    against_sononet(images, arguments.sononet)
    with tempfile.TemporaryDirectory() as folder:
        for frames in [5000, 52000][: 1 + arguments.long]:
            write_video(video := Path(folder, "scan.mp4"), images[::-12], frames)
            # A process of its own, so that its peak memory is the video's alone.
            script = f"import frames; frames.time_video({str(video)!r})"
            subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)


if __name__ == "__main__":
    main()

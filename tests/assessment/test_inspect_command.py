import json

import av
import cv2
import pytest
from scans import speckle, write_video


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_json_lines_keep_their_order_past_a_bad_file(cli, dicom_scan, tmp_path):
    (empty := tmp_path / "empty.png").touch()
    done = cli("inspect", dicom_scan / "head0.dcm", empty, dicom_scan / "femur0.dcm", "--json")
    head, bad, femur = lines(done)
    assert done.returncode == 1
    assert (bad["file"], bad["error"]) == (str(empty), "The file is empty.")
    assert (head["anatomy"], femur["anatomy"], head["frame"]) == ("head", "femur", 0)
    assert head["measurements_mm"]["hc"] == pytest.approx(295, rel=0.1)
    assert head["concepts"]["in_view"]["met"] is True


def test_a_folder_may_hold_other_files(cli, pictures, tmp_path):
    cv2.imwrite(str(tmp_path / "head.png"), pictures["head"][0][0])
    (tmp_path / "notes.txt").write_text("Not a scan.")
    done = cli("inspect", tmp_path, "--no-measure", "--json")
    head, notes = lines(done)
    assert (done.returncode, notes["skipped"]) == (0, True)
    assert (head["anatomy"], head["measurements_px"]) == ("head", {})


def test_text_and_video(cli, pictures, tmp_path):
    cv2.imwrite(str(still := tmp_path / "head\x1b.png"), pictures["head"][0][0])
    clip = write_video(tmp_path / "clip.mp4", [speckle(seed=n) for n in range(5)], rate=10)
    done = cli("inspect", clip, still, "--video", out := tmp_path / "out.mp4")
    assert done.returncode == 0, done.stderr
    assert "head?.png: head, " in done.stdout and " px" in done.stdout
    with av.open(out) as video:
        frames = list(video.decode(video=0))
    times = [frame.time for frame in frames]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.44, 1.4], abs=0.002)
    assert frames[-1].to_ndarray(format="gray")[645:].max() > 120, "the verdict is written"
    assert out.stat().st_mode & 0o777 == 0o600


def test_a_video_replaces_neither_an_input_nor_a_good_video_with_nothing(cli, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", [speckle()] * 2)
    before = clip.read_bytes()
    assert cli("inspect", tmp_path, "--video", clip).returncode == 2
    assert cli("inspect", tmp_path / "nowhere.png", "--video", clip).returncode == 1
    assert (clip.read_bytes(), list(tmp_path.iterdir())) == (before, [clip])

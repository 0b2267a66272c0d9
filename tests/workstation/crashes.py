"""Kill the workstation amid uploads, DICOM and signatures, then look for what it promised."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from itertools import count
from typing import NamedTuple

import cv2
import httpx
import numpy as np
from pydicom import dcmread
from pydicom.uid import ExplicitVRLittleEndian, UltrasoundImageStorage
from pynetdicom import AE
from workstation.rig import Server, dicom, eventually, free_port


class Outcome(NamedTuple):
    uploads: int
    received: int
    signatures: int
    lost: list[str]


def survive_kills(folder, kills):
    port, rng = free_port(), random.Random(0)
    uploads, received, signed = [], [], []
    for turn in range(kills):
        with ThreadPoolExecutor(3) as pool, Server(folder) as server:
            receiver = {"ae_title": "GRAVIDA", "port": port, "scanners": ["127.0.0.1"]}
            server.desk.call("PUT", "/api/settings/dicom", json={"receiver": receiver})
            examination = server.desk.typed(identifier=f"SIGNED-{turn}")
            before = [len(done) for done in (uploads, received, signed)]
            jobs = [
                pool.submit(_upload, server.desk, turn, uploads),
                pool.submit(_send, port, turn, received),
                pool.submit(_sign, server.desk, examination, signed),
            ]
            pairs = list(zip((uploads, received, signed), before, strict=True))
            eventually(lambda pairs=pairs: all(len(done) > n for done, n in pairs))
            time.sleep(rng.uniform(0, 0.2))
            assert not [job.exception() for job in jobs if job.done()], "a job ended early"
            server.process.kill()
            for job in jobs:
                job.result()
    with Server(folder) as server:
        lost = list(_lost(server.desk, folder, uploads, received, signed))
    return Outcome(len(uploads), len(received), len(signed), lost)


def _upload(desk, turn, uploads):
    with suppress(httpx.TransportError):
        intake = desk.open(1000)
        for number in count():
            grey = np.random.default_rng([turn, number]).integers(256, size=(200, 200), dtype="u1")
            content = cv2.imencode(".png", grey)[1].tobytes()
            desk.put(intake, f"{number}.png", content)
            uploads.append((intake, f"{number}.png", content))


def _send(port, turn, received):
    scanner = AE("SCANNER")
    scanner.add_requested_context(UltrasoundImageStorage, ExplicitVRLittleEndian)
    association = scanner.associate("127.0.0.1", port, ae_title="GRAVIDA")
    image = dcmread(BytesIO(dicom("femur", PatientID=f"SENT-{turn}-X")))
    with suppress(RuntimeError):  # pynetdicom's word for an association that has ended
        for number in count():
            image.SOPInstanceUID = f"2.25.{turn + 1}.{number}"
            if association.send_c_store(image).get("Status") != 0:
                return
            received.append((image.PatientID, image.SOPInstanceUID))


def _sign(desk, examination, signed):
    with suppress(httpx.TransportError):
        for number in count():
            mm = round(250 + number / 10, 1)
            desk.edit(examination, "sizes", answers={"hc": f"{mm} mm"})
            signed.append((examination, desk.sign(examination)["version"], mm))


def _lost(desk, folder, uploads, received, signed):
    """Each file must be whole, and assessed without anyone asking again."""
    assessed = {}
    for intake in (folder / "intakes").iterdir():
        for examination in desk.filed(intake.name):
            evidence = desk.result(examination)["evidence"]
            owner = evidence["study"]["patient_id"] or intake.name
            for name in evidence["scan"]["files"] if evidence["scan"] else ():
                file = intake / name
                key = dcmread(file).SOPInstanceUID if file.suffix == ".dcm" else file.read_bytes()
                assessed[owner, key] = name
    for intake, name, content in uploads:
        if assessed.get((intake, content)) != name:
            yield f"upload {intake}/{name}"
    yield from (f"DICOM {image}" for image in received if image not in assessed)
    for examination, version, mm in signed:
        query = {"format": "json", "version": version}
        report = desk.http.get(f"/api/examinations/{examination}/report", params=query)
        if not report.is_success or report.json()["biometry"]["hc"]["mm"] != mm:
            yield f"signature {examination}/{version}"

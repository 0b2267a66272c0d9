import datetime as dt
import shutil

import pytest
from PIL import Image
from pydicom import Dataset, dcmread, uid
from pydicom.fileset import FileSet
from scans import doppler_region, region, speckle, write_dicom, write_video

from gravida.imaging.examinations import find_examinations
from gravida.imaging.study import Study

GREY = speckle(64, 64)


def still(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(speckle(64, 64, seed=seed)).save(path)
    return path


def report(path, **tags):
    kind = uid.ComprehensiveSRStorage
    return write_dicom(path, GREY, SOPClassUID=kind, Modality="SR", PixelData=None, **tags)


def groups(*paths):
    found = find_examinations(paths)
    return sorted([file.name for file in each.images] for each in found.examinations)


def reasons(set_aside):
    return {file.name: str(reason) for file, reason in set_aside}


@pytest.mark.parametrize(
    "difference",
    [
        {"PatientID": "TEST-2"},
        {"PatientName": "Other^Patient"},
        {"PatientBirthDate": "19900101"},
        {"StudyInstanceUID": "2.25.9"},
        {"StudyDate": "20240415"},
        {"SeriesDescription": "Fetus B"},
    ],
)
def test_any_difference_in_identity_parts_two_files(tmp_path, difference):
    write_dicom(tmp_path / "one" / "IM10", GREY)
    write_dicom(tmp_path / "one" / "IM2", GREY)
    write_dicom(tmp_path / "two" / "IM11", GREY)
    write_dicom(tmp_path / "one" / "X", GREY, **difference)
    assert groups(tmp_path) == [["IM2", "IM10", "IM11"], ["X"]]


def test_anonymous_dicom_is_parted_by_folder(tmp_path):
    for name in ("a/1", "a/2", "b/3"):
        write_dicom(tmp_path / name, GREY, PatientName="", PatientID="", StudyInstanceUID=None)
    assert groups(tmp_path) == [["1", "2"], ["3"]]


def test_study_details(tmp_path):
    write_dicom(tmp_path / "1", GREY, StudyTime="101530.25", PatientName="Núñez^Test")
    tags = {"LastMenstrualDate": "20230901", "OperatorsName": ["A", "B"], "Manufacturer": "Maker"}
    report(tmp_path / "2", PatientName="Núñez^Test", **tags)
    (examination,) = find_examinations([tmp_path]).examinations
    assert examination.reports == (tmp_path / "2",)
    assert examination.study == Study(
        patient_name="Núñez^Test",
        patient_id="TEST-1",
        study_uid="2.25.1",
        date=dt.date(2024, 3, 15),
        time=dt.time(10, 15, 30, 250000),
        lmp=dt.date(2023, 9, 1),
        operator="A, B",
        manufacturer="Maker",
    )


def test_no_date_is_made_up(tmp_path):
    still(tmp_path / "a" / "head.png")
    write_dicom(tmp_path / "b" / "1", GREY, StudyDate="19000101", LastMenstrualDate="20230901")
    write_dicom(tmp_path / "b" / "2", GREY, StudyDate=None, LastMenstrualDate="20231001")
    studies = [each.study for each in find_examinations([tmp_path]).examinations]
    assert [(study.date, study.lmp) for study in studies] == [(None, None)] * 2


def test_real_files(data):
    found = find_examinations([data / "dicom"])
    assert not found.unusable
    by_file = {file.stem: each for each in found.examinations for file in each.images}
    assert len(by_file) == 17
    assert by_file["OBXXXX1A"] is by_file["OBXXXX1A_rle"] is not by_file["US1_UNCR"]
    assert by_file["color-px"].study.date == dt.date(1994, 11, 5)
    assert by_file["color-px"].study.time == dt.time(11, 20)


def test_usb_stick(tmp_path):
    scan = write_dicom(tmp_path / "P1" / "IM1", GREY)
    shutil.copy(scan, tmp_path / "P1" / "IM1 copy")
    duplex = [region((0, 0, 64, 20), 0.2), doppler_region((0, 20, 64, 64))]
    write_dicom(tmp_path / "P1" / "duplex", GREY, regions=duplex)
    write_dicom(tmp_path / "P1" / "volume", GREY, SOPClassUID=uid.EnhancedUSVolumeStorage)
    write_dicom(tmp_path / "P1" / "face", GREY, ImageType=["DERIVED", "PRIMARY", "", "0040"])
    write_dicom(tmp_path / "P2" / "IM2", GREY, PatientID="TEST-2")
    cut = write_dicom(tmp_path / "cut", GREY, PatientID="TEST-2", syntax=uid.RLELossless)
    cut.write_bytes(cut.read_bytes()[:-500])
    for name in ("P1/._IM1", ".DS_Store", "Thumbs.db", "README.TXT", "P2/IM3", "4d.vol"):
        (tmp_path / name).touch()
    still(tmp_path / "$RECYCLE.BIN" / "deleted.png")
    (tmp_path / "P1" / "loop").symlink_to(tmp_path)

    found = find_examinations([tmp_path, scan])
    first, second = found.examinations
    assert first.images == (scan,) and not first.unusable
    assert set(reasons(first.skipped)) == {"duplex", "volume", "face"}
    assert set(reasons(second.unusable)) == set(reasons(found.unusable)) == {"cut", "IM3"}
    assert "Doppler" in reasons(found.skipped)["duplex"]
    assert all("3D" in reasons(found.skipped)[name] for name in ("volume", "face", "4d.vol"))
    assert "README.TXT" in reasons(found.skipped)


def test_same_uid_does_not_make_a_copy(tmp_path):
    for seed in (1, 2):
        write_dicom(tmp_path / str(seed), speckle(64, 64, seed=seed), SOPInstanceUID="2.25.7")
    assert groups(tmp_path) == [["1", "2"]]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_dicomdir_with_lower_case_and_missing_files(tmp_path):
    files = FileSet()
    for number in (1, 2, 3):
        tags = {"StudyTime": "1000", "StudyID": "1", "SeriesNumber": 1, "InstanceNumber": 1}
        identity = {"PatientID": str(number), "StudyInstanceUID": f"2.25.{number}"}
        files.add(dcmread(write_dicom(tmp_path / "a", GREY, **tags, **identity)))
    files.write(tmp_path / "usb")
    (tmp_path / "usb" / "PT000001").rename(tmp_path / "usb" / "pt000001")
    shutil.rmtree(tmp_path / "usb" / "PT000002")
    for path in (tmp_path / "usb", tmp_path / "usb" / "DICOMDIR"):
        found = find_examinations([path])
        assert [(e.study.patient_id, len(e.images)) for e in found.examinations] == [
            ("1", 1),
            ("2", 1),
        ]
        assert ["missing" in str(reason) for _, reason in found.unusable] == [True]
        assert not found.skipped


def test_stills_are_grouped_by_folder(tmp_path):
    files = [still(tmp_path / name, n) for n, name in enumerate(["a/1.png", "a/2.png", "b/3.png"])]
    assert groups(*files) == [["1.png", "2.png"], ["3.png"]]
    write_video(tmp_path / "b" / "Videos" / "4.mp4", [GREY] * 2)
    assert groups(tmp_path) == [["1.png", "2.png"], ["3.png", "4.mp4"]]
    assert "share a folder" in str(find_examinations([tmp_path]).examinations[0].notes[0])


def test_patient_numbers_in_names_part_a_folder(tmp_path):
    for seed, name in enumerate(["Patient01_a.png", "Patient01_b.png", "Patient02_a.png"]):
        still(tmp_path / name, seed)
    assert groups(tmp_path) == [["Patient01_a.png", "Patient01_b.png"], ["Patient02_a.png"]]


def test_a_still_joins_one_study_but_never_one_of_several(tmp_path):
    still(tmp_path / "head.png")
    write_dicom(tmp_path / "1", GREY)
    assert groups(tmp_path) == [["1", "head.png"]]
    write_dicom(tmp_path / "other" / "2", GREY, PatientID="TEST-2")
    assert groups(tmp_path) == [["1"], ["2"]]
    assert "no identity" in reasons(find_examinations([tmp_path]).unusable)["head.png"]


def test_twins_are_parted_and_share_their_report(tmp_path):
    write_dicom(tmp_path / "1", GREY, ImageComments="twin a head")
    write_dicom(tmp_path / "Fetus B" / "2", GREY)
    write_dicom(tmp_path / "3", GREY)
    report(tmp_path / "sr")
    found = find_examinations([tmp_path])
    assert [(e.fetus, e.images[0].name, len(e.images), len(e.reports)) for e in found[0]] == [
        ("A", "1", 1, 1),
        ("B", "2", 1, 1),
    ]
    assert "more than one fetus" in reasons(found.unusable)["3"]


@pytest.mark.parametrize("fetuses, images", [(1, ["1"]), (2, [])])
def test_unlabelled_images_are_not_used_when_the_report_counts_twins(tmp_path, fetuses, images):
    item, code, value = Dataset(), Dataset(), Dataset()
    code.CodeValue, value.NumericValue = "11878-6", fetuses
    item.ConceptNameCodeSequence, item.MeasuredValueSequence = [code], [value]
    report(tmp_path / "sr", ContentSequence=[item])
    write_dicom(tmp_path / "1", GREY)
    assert groups(tmp_path) == [images]


def test_missing_path_and_empty_folder(tmp_path):
    found = find_examinations([tmp_path / "gone.png", tmp_path])
    assert not found.examinations
    assert [str(reason) for _, reason in found.unusable] == [
        "There is no such file or folder.",
        "The folder holds no files.",
    ]

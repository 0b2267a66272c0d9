"""Simulated obstetric structured reports, laid out as scanners write them."""

from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

CODES = {"hc": "11984-2", "bpd": "11820-8", "ofd": "11851-3", "ac": "11979-2", "fl": "11963-6"}


def code(value, meaning="Concept", scheme="LN"):
    coded = Dataset()
    coded.CodeValue, coded.CodingSchemeDesignator, coded.CodeMeaning = value, scheme, meaning
    return coded


def item(kind, concept, *children, meaning="Concept", relation="CONTAINS", **tags):
    node = Dataset()
    node.RelationshipType, node.ValueType = relation, kind
    node.ConceptNameCodeSequence = [code(CODES.get(concept, concept), meaning)]
    if children:
        node.ContentSequence = list(children)
    node.update(tags)
    return node


def number(concept, value, unit, *children, **more):
    """`concept` is a code, or a size's name such as "hc"."""
    measured = Dataset()
    measured.NumericValue = value
    measured.MeasurementUnitsCodeSequence = [code(unit, unit, "UCUM")]
    return item("NUM", concept, *children, MeasuredValueSequence=[measured], **more)


def modifier(concept, value, meaning="Concept", *children):
    coded = [code(value, meaning)]
    return item("CODE", concept, *children, relation="HAS CONCEPT MOD", ConceptCodeSequence=coded)


def container(concept, *children, fetus=None, meaning="Section"):
    if fetus:
        children = item("TEXT", "11951-1", relation="HAS OBS CONTEXT", TextValue=fetus), *children
    return item("CONTAINER", concept, *children, meaning=meaning)


def biometry(fetus=None, **mm):
    groups = [container("125005", number(name, value, "mm")) for name, value in mm.items()]
    return container("125002", *groups, fetus=fetus)


def write_sr(path, *sections, **tags):
    """Of the same patient and study as `scans.write_dicom`, unless `tags` say otherwise."""
    report = container("125000", *sections)
    del report.RelationshipType
    report.update(
        {
            "SOPClassUID": uid.ComprehensiveSRStorage,
            "SOPInstanceUID": uid.generate_uid(),
            "Modality": "SR",
            "PatientName": "Test^Patient",
            "PatientID": "TEST-1",
            "StudyInstanceUID": "2.25.1",
            "StudyDate": "20240315",
            **tags,
        }
    )
    report.file_meta = FileMetaDataset()
    report.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    path.parent.mkdir(parents=True, exist_ok=True)
    report.save_as(path, enforce_file_format=True)
    return path

"""The smallest valid workbook of each kind that holds given rows of text and numbers."""

import io
import struct

from openpyxl import Workbook

from mutation.damage import unzipped, zipped

XLSX_SHEET, XLSB_SHEET, ODS_SHEET = (
    "xl/worksheets/sheet1.xml",
    "xl/worksheets/sheet1.bin",
    "content.xml",
)


def xlsx(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    # Its properties hold the time, which would make each run differ.
    return zipped(
        {n: part for n, part in unzipped(saved.getvalue()).items() if "docProps" not in n}
    )


def ods(rows):
    def cell(value):
        if isinstance(value, str):
            kind, text = '"string"', f"<text:p>{value}</text:p>"
        else:
            kind, text = f'"float" office:value="{value}"', ""
        repeat = 'table:number-columns-repeated="1"'
        return f"<table:table-cell {repeat} office:value-type={kind}>{text}</table:table-cell>"

    start = '<table:table-row table:number-rows-repeated="1">'
    table = "".join(f"{start}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            ODS_SHEET: "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="Sheet">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def xlsb(rows):
    def record(kind, body=b""):
        number = bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])
        return number + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(0x94, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)) + record(0x91)
    for y, row in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", y))
        for x, value in enumerate(row):
            kind, body = (
                (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
            )
            sheet += record(kind, struct.pack("<I4x", x) + body)
    link = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    tab = record(0x9C, struct.pack("<2I", 0, 1) + wide("r") + wide("Sheet"))
    return zipped(
        {
            "_rels/.rels": link.format(kind + "officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": tab + record(0x90) + record(0x84),
            "xl/_rels/workbook.bin.rels": link.format(kind + "worksheet", "worksheets/sheet1.bin"),
            XLSB_SHEET: sheet + record(0x92),
        }
    )


def xls(rows):
    """BIFF8 records in a compound file of one stream."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def entry(name, kind, child, first, size):
        title = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", title, len(title), kind, 1, -1, -1, child, first, size)

    stream = start(5) + record(0x85, struct.pack("<I2xBx", 41, 5) + b"Sheet") + record(10)
    stream += start(16) + record(0x200, struct.pack("<IIHH2x", 0, len(rows), 0, len(rows[0])))
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            if isinstance(value, str):
                stream += record(0x204, struct.pack("<HH2xHx", y, x, len(value)) + value.encode())
            else:
                stream += record(0x203, struct.pack("<HH2xd", y, x, value))
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x8i", 0x3E, 3, 0xFFFE, 9, 6, 1, 9, 0, 4096, -2, 0, -2, 0
    )
    sectors = struct.pack("<10i", *range(1, 8), -2, -3, -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 0, 4096)
    return (
        (header + struct.pack("<i", 8)).ljust(512, b"\xff")
        + (stream + record(10)).ljust(4096, b"\0")
        + sectors.ljust(512, b"\xff")
        + directory.ljust(512, b"\0")
    )

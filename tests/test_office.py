"""Word, Excel, OpenDocument, EPUB and CSV files."""

import io
import zipfile

import openpyxl
import pytest

from tests.crawling import write_files
from tests.servers import Reply, page

BASE = "https://d.test/"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def word(*paragraphs):
    """The first paragraph is a heading."""
    schemas = "http://schemas.openxmlformats.org"
    heading = '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>'
    body = "".join(
        f"<w:p>{heading * (not n)}<w:r><w:t>{text}</w:t></w:r></w:p>"
        for n, text in enumerate(paragraphs)
    )
    return zipped({
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r" Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>',
        "word/document.xml": f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>',
    })  # fmt: skip


def open_document(text, manifest=""):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    return zipped({
        "mimetype": "application/vnd.oasis.opendocument.text",
        "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{urn}:manifest:1.0"><manifest:file-entry manifest:full-path="content.xml">{manifest}</manifest:file-entry></manifest:manifest>',
        "content.xml": f'<office:document-content xmlns:office="{urn}:office:1.0" xmlns:text="{urn}:text:1.0"><office:body><office:text><text:p>{text}</text:p></office:text></office:body></office:document-content>',
    })  # fmt: skip


def workbook(**rows_by_sheet):
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, count in rows_by_sheet.items():
        sheet = book.create_sheet(name)
        for row in [("Part", "Price"), *((f"{name}-{n}", n) for n in range(count))]:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def test_in_a_folder_on_a_site_and_by_convert(crawl, serve, tmp_path):
    files = {
        "a.docx": word("Leave", "Ask for *two* weeks, as in {!a.md!}."),
        "b.odt": open_document("Open."),
    }
    expected = "# Leave\n\nAsk for \\*two\\* weeks, as in {!a.md!}."
    result = crawl(path=write_files(tmp_path / "docs", files), base_url=BASE)
    assert result.text("/a.docx").endswith(expected) and result.text("/b.odt").endswith("Open.")
    assert crawl.docsrag("convert", "docs/a.docx").stdout.strip() == expected
    download = Reply(files["a.docx"], headers={"Content-Type": "application/octet-stream"})
    site = serve({"/": page("Home", None, "/a.docx"), "/a.docx": download})
    assert crawl(site.origin, name="web").text("/a.docx").endswith(expected)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_csv_file_as_spreadsheets_save_it(crawl, tmp_path, separator, encoding):
    text = "Pièce,Prix\r\nFour,12\r\nGrille,3\r\n".replace(",", separator)
    write_files(tmp_path, {"a.csv": text.encode(encoding)})
    assert (
        "| Pièce | Prix |\n| --- | --- |\n| Four | 12 |" in crawl.docsrag("convert", "a.csv").stdout
    )


def test_a_sheet_is_cut_as_a_table_and_a_large_one_is_data_unless_named(crawl, tmp_path):
    files = {"mixed.xlsx": workbook(small=300, big=1001), "log.xlsx": workbook(log=1001)}
    folder = write_files(tmp_path / "docs", files)
    result = crawl(path=folder, base_url=BASE)
    tables = [row["markdownChunk"] for row in result.chunks if "small-" in row["markdownChunk"]]
    assert len(tables) > 1 and all("| Part | Price |" in chunk for chunk in tables)
    assert result.stored == ["/mixed.xlsx"] and "big-1" not in result.text("/mixed.xlsx")
    assert "passed over in 2 files" in result.output
    assert "log-1000" in crawl(path=folder, include="log.xlsx").text("/log.xlsx")
    assert crawl(path=folder).stored == ["/log.xlsx", "/mixed.xlsx"]


def test_a_file_that_cannot_be_read_has_its_code(crawl, tmp_path):
    files = {
        "good.docx": word("Good", "Text."),
        "cut.docx": word("Cut", "Text.")[:300],
        "locked.odt": open_document("x", "<manifest:encryption-data/>"),
        "huge.docx": bytes(3000),
    }
    result = crawl(
        path=write_files(tmp_path / "docs", files), base_url=BASE, DOCSRAG_MAX_DATA_BYTES=2000
    )
    codes = {path: message.split()[0] for path, message in result.errors.items()}
    assert codes == {
        "/cut.docx": "OFFICE_BROKEN",
        "/locked.odt": "OFFICE_ENCRYPTED",
        "/huge.docx": "DATA_TOO_LARGE",
    }

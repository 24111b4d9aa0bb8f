from io import BytesIO

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from docsrag import api
from docsrag.convert.pdf.direction import text_as_read
from tests.crawling import write_files
from tests.servers import Reply, page

URL = "https://docs.example.org/manual.pdf"


def manual(outline=True, **options):
    pdf = Canvas(file := BytesIO(), **options)

    def write(y, text, font="Times-Roman", size=11, x=72):
        pdf.setFont(font, size)
        pdf.drawString(x, y, text)

    def heading(y, text, level):
        write(y, text, "Times-Bold", (20, 14)[level] if not outline else 11)
        if outline:
            pdf.bookmarkPage(text)
            pdf.addOutlineEntry(text, text, level)

    def turn():
        write(810, "The Widget Manual", size=9)
        write(30, f"Page {pdf.getPageNumber()} of 3", size=9)
        pdf.showPage()

    heading(720, "Widgets", 0)
    write(690, "A widget is a small thing that is simple to install and has no con-")
    write(677, "figuration at all, as this paragraph says on two lines.")
    heading(640, "Install", 1)
    write(615, "Run this:")
    for y, x, text in [
        (595, 90, "if ready:"),
        (583, 114, "install(widget,  2)"),
        (559, 90, "done()"),
    ]:
        write(y, text, "Courier", 10, x)
    write(530, "1. Open the box.")
    write(517, "2. Take it out.")
    turn()
    write(720, "More on the second page.")
    pdf.grid([72, 172, 272], [700, 680, 660])
    for y, x, text in [(686, 76, "Name"), (686, 176, "Size"), (666, 76, "Small"), (666, 176, "1")]:
        write(y, text, x=x)
    turn()
    heading(720, "Remove", 1)
    write(690, "Throw it away.")
    turn()
    pdf.save()
    return file.getvalue()


def scanned():
    pdf = Canvas(file := BytesIO())
    pdf.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 500, 700)
    pdf.save()
    return file.getvalue()


@pytest.mark.parametrize("outline", [True, False])
def test_a_manual_comes_out_as_it_was_written(outline):
    rows = api.chunk(api.convert(manual(outline), URL, content_type="application/pdf"))
    assert [(row.anchorUrl.removeprefix(URL), row.markdownChunk) for row in rows] == [
        ("#page=1", "Section: Widgets\n\n# Widgets\n\nA widget is a small thing that is simple to install and has no configuration at all, as this paragraph says on two lines."),
        ("#page=1", "Section: Widgets > Install\n\n## Install\n\nRun this:\n\n```\nif ready:\n    install(widget,  2)\n\ndone()\n```\n\n1. Open the box.\n2. Take it out."),
        ("#page=2", "Section: Widgets > Install\n\nMore on the second page.\n\n| Name | Size |\n| --- | --- |\n| Small | 1 |"),
        ("#page=3", "Section: Widgets > Remove\n\n## Remove\n\nThrow it away."),
    ]  # fmt: skip


def test_linked_pdfs_are_crawled_and_each_bad_one_has_its_code(serve, crawl):
    files = {
        "/a.pdf": manual(),
        "/scan.pdf": scanned(),
        "/locked.pdf": manual(encrypt="pw"),
        "/broken.pdf": b"%PDF-1.4 junk",
    }
    site = serve(
        {
            path: Reply(data, headers={"Content-Type": "application/pdf"})
            for path, data in files.items()
        }
    )
    site.pages["/"] = page("Home", None, *files)
    result = crawl(site.origin, DOCSRAG_WORKERS=1, DOCSRAG_MAX_PAGE_BYTES=1000)
    assert result.pages == ["/", "/a.pdf"]
    assert result.errors == {
        "/scan.pdf": "PDF_SCANNED",
        "/locked.pdf": "PDF_ENCRYPTED",
        "/broken.pdf": "PDF_BROKEN",
    }
    named = {"urls": f"{site.origin}/a.pdf", "name": "limits"}
    assert crawl(**named, DOCSRAG_MAX_PDF_PAGES=2).errors == {
        "/a.pdf": "PDF_TOO_MANY_PAGES (over 2)"
    }
    assert crawl(**named, DOCSRAG_MAX_PDF_BYTES=999).errors == {
        "/a.pdf": "PDF_TOO_LARGE (over 999 bytes)"
    }


def test_docsrag_convert_takes_a_pdf(crawl, tmp_path):
    (tmp_path / "manual.PDF").write_bytes(manual())
    assert crawl.docsrag("convert", "manual.PDF").stdout.startswith("# Widgets\n")


def hebrew(drawn):
    """A PDF whose font maps Latin codes to Hebrew letters, with one line as it is drawn."""
    letters = sorted(set(drawn) - {" "})
    codes = {letter: chr(ord("a") + number) for number, letter in enumerate(letters)} | {" ": " "}
    pairs = " ".join(f"<{ord(code):02X}> <{ord(letter):04X}>" for letter, code in codes.items())
    cmap = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar endcmap"
    text = f"BT /F 12 Tf 300 700 Td ({''.join(map(codes.get, drawn))}) Tj ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(text)} >>\nstream\n{text}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 6 0 R >>",
        f"<< /Length {len(cmap)} >>\nstream\n{cmap}\nendstream",
    ]
    data, table = "%PDF-1.4\n", "xref\n0 7\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n"
    return (
        f"{data}{table}trailer\n<< /Size 7 /Root 1 0 R >>\nstartxref\n{len(data)}\n%%EOF\n".encode()
    )


def test_a_line_that_runs_leftwards_comes_out_as_it_is_read():
    sentence = "התקן את התוכנה"
    document = api.convert(hebrew(sentence[::-1]), URL, content_type="application/pdf")
    assert document.markdown == sentence


@pytest.mark.parametrize(
    ("drawn", "read"),
    [
        ("וישכע Widget Pro תא ןקתה", "התקן את Widget Pro עכשיו"),
        ("Type בוט רקוב to begin", "Type בוקר טוב to begin"),
        ("(השדח) 2.10 הסרג", "גרסה 2.10 (חדשה)"),
        ("\ufee1\ufefc\ufeb3", "سلام"),
    ],
)
def test_words_of_both_directions_in_one_line(drawn, read):
    assert text_as_read(drawn) == read


TEXT = "The oven must be level before it is first used."


def drawn(*pages):
    """Each page is a function that draws on it."""
    pdf = Canvas(file := BytesIO())
    for draw in pages:
        pdf.setFont("Helvetica", 11)
        draw(pdf)
        pdf.showPage()
    pdf.save()
    return api.convert(file.getvalue(), URL, content_type="application/pdf")


def plain(pdf):
    pdf.drawString(72, 700, TEXT)


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_that_is_turned_is_read(angle):
    def turned(pdf):
        pdf.translate(300, 400)
        pdf.rotate(angle)
        pdf.drawString(-100, 0, "The tray holds seven loaves.")

    assert drawn(plain, turned).markdown == f"{TEXT}\n\nThe tray holds seven loaves."


def test_overprinted_letters_count_once():
    def bold(pdf):
        for shift in (0, 0.3):
            pdf.drawString(72 + shift, 700, "Heat it to 250 degrees, all in all.")

    assert drawn(bold).markdown == "Heat it to 250 degrees, all in all."


@pytest.mark.parametrize(("angle", "grey"), [(40, 0), (0, 0.8), (0, 0)])
def test_a_watermark_is_no_heading(angle, grey):
    def stamped(text):
        def draw(pdf):
            pdf.drawString(72, 500, text)
            pdf.setFont("Helvetica", 60)
            pdf.setFillGray(grey)
            pdf.translate(150, 480)
            pdf.rotate(angle)
            pdf.drawString(0, 0, "DRAFT")

        return draw

    document = drawn(stamped(TEXT), stamped("Then light it."))
    assert document.markdown == f"{TEXT}\n\nThen light it." and document.passed


def listed(*lines):
    def draw(pdf):
        for number, line in enumerate(lines):
            pdf.drawString(72, 600 - 30 * number, line)

    return draw


def test_the_contents_go():
    contents = listed("Oven ........ 2", "The tray . . . . . . 2")
    document = drawn(contents, listed("The tray goes in the oven."))
    assert document.markdown == "The tray goes in the oven."


@pytest.mark.parametrize(
    "limits", [("Loaves ........ 1", "Rolls ........ 2"), ("Oven ........ 250", "Tray ........ 90")]
)
def test_a_list_of_values_with_dots_stays(limits):
    document = drawn(listed(*limits), listed("The tray goes in the oven."))
    assert document.markdown == "\n\n".join([*limits, "The tray goes in the oven."])


def rows_at(pdf, rows):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            pdf.drawString(76 + 120 * column, 686 - 20 * number, text)


def test_an_empty_cell_of_an_unruled_table_moves_no_other():
    rows = [("Uptime", "Team", "Firm"), ("below 99%", "", "10%"), ("below 95%", "25%", "")]
    assert drawn(lambda pdf: rows_at(pdf, rows)).markdown == (
        "| Uptime | Team | Firm |\n| --- | --- | --- |\n| below 99% |  | 10% |\n| below 95% | 25% |  |"
    )


def test_a_table_keeps_its_header_on_the_next_page():
    def ruled(*rows):
        return lambda pdf: (pdf.grid([72, 192, 312], [700, 680, 660]), rows_at(pdf, rows))

    document = drawn(ruled(("Code", "Retry"), ("E1", "no")), ruled(("E2", "yes"), ("E3", "no")))
    rest = "| Code | Retry |\n| --- | --- |\n| E2 | yes |\n| E3 | no |"
    assert (document.sections[1].anchor, document.sections[1].markdown) == ("page=2", rest)


def test_a_link_keeps_its_address():
    def linked(pdf):
        pdf.drawString(72, 700, "Get it here today.")
        pdf.linkURL("https://files.example.org/fw.bin", (102, 696, 126, 712))

    assert drawn(linked).markdown == "Get it [here](https://files.example.org/fw.bin) today."


def test_a_scanned_page_among_others_is_told_of_and_a_blank_one_is_not():
    def scan(pdf):
        pdf.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 500, 700)
        pdf.drawString(300, 30, "2")

    document = drawn(plain, scan)
    assert (document.markdown, document.reasons, document.passed) == (TEXT, ["PAGES_UNREAD"], False)
    assert drawn(plain, lambda pdf: None).passed


def test_every_command_that_ran_the_crawl_names_the_pages_that_did_not_pass(crawl, tmp_path):
    pdf = Canvas(file := BytesIO())
    plain(pdf)
    pdf.showPage()
    pdf.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 500, 700)
    pdf.save()
    project = '[corpora.site]\npath = "docs"\n'
    write_files(tmp_path, {"docs/a.pdf": file.getvalue(), "docsrag.toml": project})
    for command in (
        ["crawl", tmp_path / "docs", "--name", "site"],
        ["refresh", "site"],
        ["sync", "--project", tmp_path, "--no-vectors"],
    ):
        done = crawl.docsrag(*command)
        told = done.stdout + done.stderr
        assert done.returncode == 0 and "1 page did not pass (PAGES_UNREAD; kept" in told
        assert "/docs/a.pdf." in told

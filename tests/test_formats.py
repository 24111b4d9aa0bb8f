"""Notebooks and reStructuredText, and the formats that are refused."""

import json

import pytest

from docsrag import api
from tests.crawling import write_files
from tests.servers import page

URL = "https://d.test/guide/"


def notebook(*cells, language="julia"):
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4})


def prose(text):
    return {"cell_type": "markdown", "source": text.splitlines(keepends=True)}


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": outputs}


def rst(text):
    return api.convert(text, URL + "page.rst", content_type="text/x-rst")


def test_a_notebook():
    text = notebook(
        prose(
            "# Plots\n\n![chart](data:image/png;base64,AAAA) ![photo](attachment:a.png)\n\n```\nleft open"
        ),
        code("plot(x)", {"data": {"image/png": "iVBOR", "text/plain": "<Figure size 1x1>"}}),
        code("run()", {"text": ["10%\r100%\n", "\x1b[32mdone\x1b[0m\n"]}),
        code("1/0", {"ename": "DivideError", "evalue": "by zero", "traceback": ["\x1b[31m---"]}),
        code("%%bash\nseq 99", {"text": "".join(f"{n}\n" for n in range(1, 100))}),
    )
    numbers = "".join(f"{n}\n" for n in range(1, 31))
    assert api.convert(text, URL + "a.ipynb").markdown == (
        "# Plots\n\nchart photo\n\n```\nleft open\n```\n\n```julia\nplot(x)\n```\n\n"
        "```julia\nrun()\n```\n\nOutput:\n\n```\n100%\ndone\n```\n\n"
        "```julia\n1/0\n```\n\nOutput:\n\n```\nDivideError: by zero\n```\n\n"
        f"```bash\n%%bash\nseq 99\n```\n\nOutput:\n\n```\n{numbers}…\n```"
    )


def test_a_notebook_of_format_3():
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Sums"]},
        {"cell_type": "code", "language": "python", "input": ["1+1"], "outputs": [{"text": ["2"]}]},
    ]
    text = json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}]})
    assert (
        api.convert(text, URL).markdown
        == "## Sums\n\n```python\n1+1\n```\n\nOutput:\n\n```\n2\n```"
    )


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        ('+++\ntitle = "Install"\n+++\nText.\n\n# One\n\na', "# Install\n\nText.\n\n# One\n\na"),
        ("{{< highlight sh >}}\n# get it\nmake\n{{< /highlight >}}", "```sh\n# get it\nmake\n```"),
        ("{% highlight ruby linenos %}\nputs 1\n{% endhighlight %}", "```ruby\nputs 1\n```"),
        ('[a]({{< ref "a.md" >}}) [b](<b c.md>)', f"[a]({URL}a.md) [b]({URL}b%20c.md)"),
        ('```\n[a]({{< ref "a.md" >}})\n```', '```\n[a]({{< ref "a.md" >}})\n```'),
        (
            "(top)=\n## A\n\n````{note}\nRun:\n```{code-block} sh\n:caption: a.sh\nmake\n```\n````",
            "## A\n\n> **Note**\n>\n> Run:\n>\n> **a.sh**\n>\n> ```sh\n> make\n> ```",
        ),
    ],
    ids=range(6),
)
def test_the_sources_of_hugo_jekyll_and_myst(source, markdown):
    assert api.convert(source, URL, content_type="text/markdown").markdown == markdown


def test_sphinxs_roles_and_directives_keep_their_text():
    document = rst("""
.. module:: lantern
.. highlight:: toml

Jobs
====

Call :func:`~lantern.run`, see :ref:`limits` and :doc:`the setup <setup>`; press :kbd:`C-c` [#]_::

    [job]

.. code-block:: python
   :caption: run.py
   :emphasize-lines: 1

   run(  1 )

.. class:: Job(name)

   .. method:: stop(wait=True)
      :no-index:

      Ends it.

      :param wait: Until it has ended.

      .. versionchanged:: 2.1 It waits
         by default.

.. _limits:

Hard limits
-----------

.. tab:: Linux

   .. warning:: One at a time.

.. index:: limits

.. [#] Twice.
""")
    assert document.markdown == (
        f"# Jobs\n\nCall `run()`, see [Hard limits]({URL}page.rst#limits) and [the setup]({URL}setup.rst); "
        "press `C-c` [^1]:\n\n```toml\n[job]\n```\n\n**run.py**\n\n```python\nrun(  1 )\n```\n\n"
        "## lantern.Job\n\n```python\nclass Job(name)\n```\n\n"
        "### lantern.Job.stop\n\n```python\nstop(wait=True)\n```\n\nEnds it.\n\n"
        "- **param wait**: Until it has ended.\n\n> **Changed in version 2.1**\n>\n> It waits by default.\n\n"
        "## Hard limits\n\n**Linux**\n\n> **Warning**\n>\n> One at a time.\n\n[^1]: Twice."
    )
    assert [s.anchor for s in document.sections] == [
        "jobs",
        "lantern.Job",
        "lantern.Job.stop",
        "hard-limits",
    ]


def test_restructuredtext_reads_no_file_and_converts_raw_html(tmp_path, listener):
    secret = write_files(tmp_path, {"secret": "hunter2"}) / "secret"
    markdown = rst(f"""
.. |br| raw:: html

   <br>

One |br| two.

.. include:: {secret}
.. literalinclude:: {secret}
.. raw:: html
   :file: {secret}
.. raw:: html

   <b>Seen.</b><script>hunter2</script>

.. csv-table::
   :url: {listener.origin}/a.csv

.. csv-table::
   :file: {secret}

.. figure:: {listener.origin}/a.png
   :figwidth: image
   :loading: embed
""").markdown
    assert markdown.startswith("One  \ntwo.") and "hunter2" not in markdown
    assert "**Seen.**" in markdown and not listener.connections


def test_substitutions_that_double_are_refused():
    later = (f".. |s{n}| replace:: |s{n - 1}| |s{n - 1}| |s{n - 1}|\n" for n in range(1, 30))
    with pytest.raises(api.PageError, match="TOO_COMPLEX"):
        rst("|s29|\n\n.. |s0| replace:: ha\n" + "".join(later))


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.adoc", "= Title\n\nText.", "AsciiDoc"),
        ("a.TEX", "\\section{A}", "LaTeX"),
        ("a.yaml", "kind: Pod\n", "YAML"),
        ("a.py", "print(1)\n", ".py file"),
    ],
)
def test_convert_refuses_other_formats_by_name(crawl, tmp_path, name, content, named):
    done = crawl.docsrag("convert", write_files(tmp_path, {name: content}) / name)
    assert done.returncode == 1 and not done.stdout and f"NOT_A_DOCUMENT ({named}" in done.stderr


def test_on_a_site_they_are_pages_unless_they_are_the_source_of_one(serve, crawl):
    files = {
        "/lab.ipynb": notebook(prose("# Lab\n\nTry it.")),
        "/notes.rst": "Notes\n=====\n\nRead ``this``.",
        "/plot.html": page("Plot"),
        "/plot.ipynb": notebook(prose("# Plot\n\nIts source.")),
    }
    result = crawl(serve({"/": page("Home", None, *files), **files}).origin)
    assert result.pages == ["/", "/lab.ipynb", "/notes.rst", "/plot.html"]
    assert result.text("/notes.rst").endswith("# Notes\n\nRead `this`.")


def test_a_result_in_text_stays_beside_a_vendors_type():
    data = {"text/plain": "3 rows", "application/vnd.vendor.table+json": {}}
    widget = {"text/plain": "Slider()", "application/vnd.jupyter.widget-view+json": {}}
    cell = code("df", {"data": data}, {"data": widget})
    markdown = api.convert(notebook(cell), URL, content_type="application/json").markdown
    assert "3 rows" in markdown and "Slider" not in markdown


def test_a_note_with_an_option_of_sphinxs_is_a_note():
    text = ".. note::\n   :collapsible: closed\n\n   Mind it.\n\n.. admonition:: Hot\n   :collapsible:\n\n   Very."
    expected = "> **Note**\n>\n> Mind it.\n\n> **Hot**\n>\n> Very."
    assert api.convert(text, URL, content_type="text/x-rst").markdown == expected


def test_a_heading_out_of_order_or_in_an_object_is_a_heading():
    text = "A\n===\n\nB\n---\n\nb\n\nC\n===\n\nc\n\nD\n^^^\n\nd\n\n.. function:: f\n\n   Use\n   ---\n\n   So."
    markdown = api.convert(text, URL, content_type="text/x-rst").markdown
    assert "c\n\n## D\n\nd" in markdown and markdown.endswith("# Use\n\nSo.")

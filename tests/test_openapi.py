"""API descriptions: what a section says, references, limits, and the pages that show them."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from docsrag import api
from docsrag.convert.openapi.operations import OperationWriter
from tests.crawling import write_files
from tests.servers import Reply, page

URL = "https://api.test/openapi.yaml"
JOBS = """
openapi: 3.1.0
info: {title: Lantern API, version: 1.10, description: "Runs jobs.\\n\\n# Limits\\n\\nSee [quotas](quotas.html)."}
security: [{token: []}]
paths:
  /jobs/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    put:
      tags: [Jobs]
      summary: Replace a job
      description: "It starts again.\\n\\n## Caution\\n\\n```sh\\nlantern stop"
      parameters: [{$ref: '#/components/parameters/wait'}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Job'}
            example: {due: 2024-01-02, country: no}
      responses:
        204: {description: Replaced.}
components:
  securitySchemes:
    token: {type: apiKey, in: header, name: X-Token}
  parameters:
    wait: {name: wait, in: query, description: Until it ends., schema: {enum: [on, off], default: off}}
  schemas:
    Named: {type: object, required: [name], properties: {name: {type: string, maxLength: 9}}}
    Job:
      allOf:
        - $ref: '#/components/schemas/Named'
        - properties:
            after: {type: array, items: {$ref: '#/components/schemas/Job'}}
            retry: {oneOf: [{type: integer}, {type: boolean}, {type: 'null'}]}
"""
PUT_JOB = """### PUT /jobs/{id}

Replace a job

It starts again.

**Caution**

```sh
lantern stop
```

**Authentication**: `token` (API key in the header `X-Token`)

**Parameters**

- `id` (string, in path, required)
- `wait` (in query, one of `on`, `off`, default `off`): Until it ends.

**Request body** (required)

`application/json` (`Job`)
- `name` (string, required, maximum length `9`)
- `after` (array of [`Job`](https://api.test/openapi.yaml#schema-Job))
- `retry` (may be null)
  - One of:
    - integer
    - boolean

Example:

```json
{
  "due": "2024-01-02",
  "country": "no"
}
```

**Response 204**: Replaced."""


def sections(text):
    return {s.path[-1].text: s for s in api.convert(text, URL, content_type="").sections}


def spec(description="Its text.", **more):
    responses = {"200": {"description": description} | more}
    paths = {"/jobs": {"get": {"operationId": "listJobs", "responses": responses}}}
    return json.dumps({"openapi": "3.0.3", "info": {"title": "Lantern API"}, "paths": paths})


def referring(reference):
    return spec(content={"application/json": {"schema": {"$ref": reference}}})


def test_an_operation_answers_by_itself_and_each_schema_has_a_section():
    found = sections(JOBS)
    assert list(found) == [
        *("Lantern API", "Limits", "Authentication", "Jobs", "PUT /jobs/{id}"),
        *("Schemas", "Named", "Job"),
    ]
    assert found["PUT /jobs/{id}"].markdown == PUT_JOB
    assert found["PUT /jobs/{id}"].anchor == "put-jobs-id"
    assert "**Version**: 1.10" in found["Lantern API"].markdown
    assert found["Limits"].markdown == "## Limits\n\nSee [quotas](https://api.test/quotas.html)."
    assert "with all of [`Named`]" in found["Job"].markdown


@pytest.mark.parametrize(
    "saved",
    [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: t.encode("utf-16")],
)
def test_however_it_was_saved(saved):
    assert sections(saved(JOBS))["PUT /jobs/{id}"].markdown == PUT_JOB


def test_swagger_2():
    found = sections("""
swagger: "2.0"
info: {title: Old}
host: api.test
basePath: /v1
consumes: [application/json]
paths:
  /pets:
    post:
      parameters:
        - {name: limit, in: query, type: integer, maximum: 5, description: How many.}
        - {name: pet, in: body, schema: {$ref: '#/definitions/Pet'}}
      responses: {200: {description: Made., examples: {text/plain: done}}}
definitions:
  Pet: {properties: {age: {type: integer}}}
""")
    text = found["POST /pets"].markdown
    assert "- `limit` (integer, in query, maximum `5`): How many." in text
    assert "`application/json` (`Pet`)\n- `age` (integer)" in text and "```\ndone\n```" in text
    assert "`https://api.test/v1`" in found["Old"].markdown


def test_a_descriptions_text_stays_text():
    text = api.convert(
        spec("[a](javascript:alert(1)) <script>x</script>\x1b[31m\ud800"), URL
    ).markdown
    assert text.endswith("**Response 200**: a ?")


def bomb(first, later):
    return "openapi: 3.0.0\n" + first + "".join(later.format(n=n, m=n - 1) for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (bomb("a0: &a0 [x]\n", "a{n}: &a{n} [*a{m}, *a{m}, *a{m}]\n"), "TOO_COMPLEX (aliases"),
        ("openapi: 3.0.0\na: " + "[" * 200 + "]" * 200, "TOO_COMPLEX (over 100 levels)"),
        ('{"openapi": "3.0.0", "a": ' + "[" * 100_000, "TOO_COMPLEX (over 100 levels)"),
        ('{"openapi": "3.0.0",\n"a": }', "BAD_SYNTAX (line 2)"),
        ("openapi: 3.0.0\na: [\nb: }", "BAD_SYNTAX (line 3)"),
        ('{"config": {"openapi": "3.0.0"}}', "NOT_A_DOCUMENT"),
    ],
    ids=range(6),
)
def test_refusals(text, error):
    with pytest.raises(api.PageError) as raised:
        api.convert(text, URL, content_type="")
    assert str(raised.value).startswith(error)


def test_references_that_double_at_each_level_give_little_text():
    levels = {
        f"l{n}": {"properties": {name: {"$ref": f"#/x/parts/l{n + 1}"} for name in "ab"}}
        for n in range(30)
    }
    text = json.dumps(json.loads(referring("#/x/parts/l0")) | {"x": {"parts": levels}})
    assert len(api.convert(text, URL).markdown) < 20_000


def places(value):
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        yield from places(part) if isinstance(part, dict | list) else ()


@settings(max_examples=150)
@given(st.data())
def test_a_value_of_the_wrong_type_anywhere_is_passed_over(data):
    description = yaml.load(JOBS, yaml.CBaseLoader)
    holder, key = data.draw(st.sampled_from(list(places(description))[1:]))
    odd = [None, True, 3, "x", [], [[]], [{}], {"a": None}, {"$ref": "#"}, {"$ref": "#/nowhere"}]
    holder[key] = data.draw(st.sampled_from(odd))
    assert api.convert(json.dumps(description), URL).sections


def test_in_a_folder_references_stay_inside_and_a_change_in_any_file_counts(
    crawl, tmp_path, listener
):
    files = {
        "docs/api.json": referring("parts/job.yaml"),
        "docs/parts/job.yaml": f"properties:\n  owner: {{$ref: 'user.yaml#/User'}}\n  a: {{$ref: ../../secret.yaml}}\n  b: {{$ref: '{listener.origin}/x.yaml'}}",
        "docs/parts/user.yaml": "User: {type: string, description: Who made it.}",
        "secret.yaml": "description: hunter2",
    }
    folder = write_files(tmp_path, files) / "docs"
    result = crawl(path=folder, base_url="https://d.test/")
    assert result.pages == ["/api.json"] and "### User" in result.text("/api.json")
    printed = crawl.docsrag("convert", folder / "api.json").stdout
    for text in (result.text("/api.json"), printed):
        assert "Who made it." in text and "hunter2" not in text
    assert not listener.connections and "lacks what is in" in result.output
    assert crawl(path=folder).run["counts"]["converted"] == 0
    write_files(folder, {"parts/user.yaml": "User: {type: string, description: Its author.}"})
    assert "Its author." in crawl(path=folder).text("/api.json")
    assert "Its author." not in crawl(path=folder, exclude="parts/user.yaml").text("/api.json")


def test_on_a_site_references_pass_the_guard_and_one_that_fails_changes_nothing(
    serve, crawl, listener
):
    job = f"description: A job.\nproperties: {{a: {{$ref: '{listener.origin}/x.yaml'}}}}"
    site = serve(
        {
            "/": page("Home", None, "/api.json", "/data.json"),
            "/api.json": referring("job.yaml"),
            "/job.yaml": job,
            "/data.json": '{"a": 1}',
        }
    )
    result = crawl(site.origin)
    assert result.pages == ["/", "/api.json"] and "A job." in result.text("/api.json")
    assert not listener.connections and "ADDRESS_REFUSED" in result.output
    assert crawl(site.origin).run["counts"]["converted"] == 0
    site.pages["/job.yaml"] = Reply(status=500)
    result = crawl(site.origin, RETRY_TIMES=0)
    assert list(result.errors) == ["/api.json"] and not result.changes
    site.pages["/job.yaml"] = "description: A task."
    assert "A task." in crawl(site.origin).text("/api.json")


def test_the_pages_of_viewers_give_their_descriptions_with_no_browser(serve, crawl):
    mount = '<div id="swagger-ui"></div><script src="swagger-ui-bundle.js"></script>'
    viewers = {
        "/swagger": mount
        + '<script>SwaggerUIBundle({url: resolveUrl("/1\\u002Ejson"), oauth2RedirectUrl: "/no"})</script>',
        "/spring": mount + '<script src="/swagger-initializer.js"></script>',
        "/express": mount + '<script src="/swagger-ui-init.js"></script>',
        "/redoc": '<redoc spec-url="/4.json"></redoc><script src="redoc.js"></script>',
        "/scalar": '<script id="api-reference" data-url="/5.json"></script>',
        "/guide": page(
            "Guide",
            "<p>Read this first.</p><script>Scalar.createApiReference('#app', {url: '/6.json'})</script>",
        ),
        "/example": page("Example", '<pre>&lt;redoc spec-url="/1.json"&gt;</pre>'),
    }
    site = serve({
        "/": page("Home", None, *viewers), **viewers,
        **{f"/{n}.json": spec(f"Number {n}.") for n in range(7)},
        "/swagger-initializer.js": 'SwaggerUIBundle({url: "/0.json", "configUrl": "/config.json"})',
        "/config.json": '{"configUrl": "/config.json", "urls": [{"url": "/2.json", "name": "two"}]}',
        "/swagger-ui-init.js": f'var options = {{"swaggerDoc": {spec("Number 3.")}}}; SwaggerUIBundle(options)',
    })  # fmt: skip
    result = crawl(site.origin, render="never")
    anchors = {
        row["markdownChunk"][-9:]: row["anchorUrl"].removeprefix(site.origin)
        for row in result.rows
        if "Number" in row["markdownChunk"]
    }
    assert anchors == {
        "Number 1.": "/swagger#/default/listJobs",
        "Number 2.": "/spring#/default/listJobs",
        "Number 3.": "/express#/default/listJobs",
        "Number 4.": "/redoc#operation/listJobs",
        "Number 5.": "/scalar#GET/jobs",
        "Number 6.": "/guide#GET/jobs",
    }
    assert "Read this first." in result.text("/guide") and not result.errors
    site.pages |= {"/1.json": spec("Changed."), "/4.json": Reply(status=404)}
    result = crawl(site.origin, render="never")
    assert result.run["counts"]["converted"] == 1 and "Changed." in result.text("/swagger")
    assert "Number 4." in result.text("/redoc") and list(result.errors) == ["/redoc"]


def test_a_description_that_could_not_be_had_is_asked_for_again(serve, crawl):
    viewer = page("API", '<p>Read this first.</p><redoc spec-url="/api.json"></redoc>')
    site = serve({"/": page("Home", None, "/v"), "/v": viewer, "/api.json": Reply(status=500)})
    assert "Read this first." in crawl(site.origin, RETRY_TIMES=0).text("/v")
    site.pages["/api.json"] = spec("It is back.")
    assert "It is back." in crawl(site.origin).text("/v")


@pytest.mark.parametrize("dedupe", ["pages", "off"])
def test_a_description_that_is_shown_and_is_a_page_too_changes_in_both(serve, crawl, dedupe):
    site = serve(
        {
            "/": page("Home", None, "/v", "/api.json"),
            "/v": '<redoc spec-url="/api.json"></redoc>',
            "/api.json": spec(),
        }
    )
    crawl(site.origin, dedupe=dedupe)
    site.pages["/api.json"] = spec("Changed.")
    crawl(site.origin, include="/v")
    result = crawl(site.origin)
    # The two have the same text, so by default the second is a duplicate, if both have changed.
    assert "Changed." in result.text("/v")
    assert result.outcomes["/api.json"]["outcome"] == (
        "changed" if dedupe == "off" else "duplicate"
    )
    assert ("Changed." in result.text("/api.json")) == (dedupe == "off")


def test_a_description_that_is_not_written_lowers_the_score(monkeypatch):
    operation = {"get": {"description": "Lists every kiln.", "responses": {}}}
    items = {"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "integer"}]}}
    text = json.dumps({"openapi": "3.1.0", "paths": {"/k": operation}, "components": {"schemas": {"Loc": items}}})  # fmt: skip
    whole = api.convert(text, "https://a.test/api.json", content_type="application/json")
    assert whole.scores["evidence_coverage"] == 1 and "array of" not in whole.markdown
    monkeypatch.setattr(OperationWriter, "write", lambda *_: "")
    broken = api.convert(text, "https://a.test/api.json", content_type="application/json")
    assert broken.scores["evidence_coverage"] < 1 and not broken.passed


def test_yaml_1_2_defs_and_closed_objects():
    text = """openapi: 3.1.0
info:
  title: Lamps
  description: |
    \tIt opens with a tab.
components:
  schemas:
    Lamp:
      additionalProperties: false
      properties:
        wick: {$ref: '#/$defs/Wick'}
      $defs:
        Wick: {type: string, description: Made of cotton.}
        Spare: {type: string, description: Kept in the drawer.}
"""
    document = api.convert(text, URL, content_type="application/yaml")
    for words in ("opens with a tab", "no other fields", "Made of cotton", "in the drawer"):
        assert words in document.markdown
    assert not document.reasons and "\ue000" not in document.markdown

"""Where an API is, and how a caller proves who it is."""

from typing import Any

from docsrag.convert.data import Fields, as_fields, as_list, as_text
from docsrag.convert.openapi.references import References
from docsrag.convert.openapi.writing import Prose, blocks, code, entry, items, words

_URLS = {
    "authorizationUrl": "Authorization URL",
    "tokenUrl": "Token URL",
    "refreshUrl": "Refresh URL",
    "openIdConnectUrl": "Discovery URL",
}


def servers(fields: Fields, prose: Prose) -> str:
    listed = [_server(as_fields(server), prose) for server in as_list(fields.get("servers"))]
    host, path = as_text(fields.get("host")), as_text(fields.get("basePath"))
    schemes = as_list(fields.get("schemes")) or ["https"]
    if host or path:
        listed += (code(f"{as_text(s)}://{host}{path}" if host else path) for s in schemes)
    return blocks("**Servers**", items(list(dict.fromkeys(listed)))) if listed else ""


def _server(server: Fields, prose: Prose) -> str:
    variables = []
    for name, node in as_fields(server.get("variables")).items():
        variable = as_fields(node)
        facts = [f"default {code(variable.get('default', ''))}"]
        if values := as_list(variable.get("enum")):
            facts.append(f"one of {', '.join(map(code, values))}")
        variables.append(entry(f"{code(name)} ({', '.join(facts)})", prose.of(variable)))
    return entry(code(server.get("url", "")), prose.of(server), items(variables))


def requirements(security: Any, references: References) -> str:
    """What one operation asks for. Any one of the ways will do."""
    if not isinstance(security, list):
        return ""
    known = _schemes(references)

    def needed(name: str, scopes: Any) -> str:
        kind = _kind(known.get(name, {}))
        listed = ", ".join(map(code, as_list(scopes)))
        return code(name) + (kind and f" ({kind})") + (listed and f" with {listed}")

    ways = (" and ".join(needed(*pair) for pair in as_fields(way).items()) for way in security)
    return f"**Authentication**: {', or '.join(way or 'none' for way in ways) or 'none'}"


def schemes(references: References, prose: Prose) -> str:
    listed = []
    for name, scheme in _schemes(references).items():
        flows = as_fields(scheme.get("flows")) or {as_text(scheme.get("flow")): scheme}
        details = []
        for flow_name, flow in flows.items():
            urls = as_fields(flow).items()
            facts = [f"{_URLS[key]}: {code(url)}" for key, url in urls if key in _URLS]
            scopes = as_fields(as_fields(flow).get("scopes")).items()
            facts += (entry(f"Scope {code(scope)}", prose(text)) for scope, text in scopes)
            details += [entry(f"Flow {code(flow_name)}", "", items(facts))] if flow_name else facts
        listed.append(entry(f"{code(name)} ({_kind(scheme)})", prose.of(scheme), items(details)))
    return items(listed)


def _schemes(references: References) -> dict[str, Fields]:
    root = references.root
    found = as_fields(root.get("components")).get("securitySchemes")
    nodes = references.followed(found or root.get("securityDefinitions"))
    return {name: references.followed(node) for name, node in nodes.items()}


def _kind(scheme: Fields) -> str:
    match kind := as_text(scheme.get("type")):
        case "apiKey":
            return f"API key in the {words(scheme.get('in'))} {code(scheme.get('name', ''))}"
        case "http":
            token = words(scheme.get("bearerFormat"))
            return f"HTTP {words(scheme.get('scheme'))}" + (token and f", {token}")
    names = {"basic": "HTTP basic", "oauth2": "OAuth 2", "openIdConnect": "OpenID Connect"}
    return names.get(kind, words(kind))

"""The README's chart."""


def bar_chart(title: str, values: dict[str, float]) -> str:
    height, scale = 50 + 32 * len(values), 380 / max(values.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="600" height="{height}"'
        ' font-family="sans-serif" font-size="14" fill="#1f2328">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        f'<text x="14" y="26" font-weight="bold">{title}</text>',
    ]
    for n, (name, value) in enumerate(values.items()):
        y, width, colour = 42 + 32 * n, round(value * scale), "#9aa4b2" if n else "#2563eb"
        parts += [
            f'<text x="150" y="{y + 16}" text-anchor="end">{name}</text>',
            f'<rect x="160" y="{y}" width="{width}" height="22" fill="{colour}"/>',
            f'<text x="{168 + width}" y="{y + 16}">{value:.0f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])

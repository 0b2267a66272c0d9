"""One frame's verdict in a few words."""

from gravida.planes.reading import Reading


def verdict_line(found: Reading) -> str:
    if not found.plane:
        return f"{found.anatomy}, not a biometry plane"
    verdict = "standard" if found.standard else "not standard"
    return f"{found.plane}, {verdict} ({int(100 * found.confidence)}%)"

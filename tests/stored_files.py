"""Records, ledgers and states, as a person who edits one would handle them."""

import hashlib
import json


def sealed(content):
    """With the hash of its own content, as docs/formats.md defines it."""
    rest = {key: value for key, value in content.items() if key != "sha256"}
    text = json.dumps(rest, sort_keys=True, separators=(",", ":"))
    return content | {"sha256": hashlib.sha256(text.encode()).hexdigest()}

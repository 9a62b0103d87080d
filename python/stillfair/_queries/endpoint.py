"""A model served over HTTP, by MLflow's /invocations protocol."""

import ipaddress
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote, urlsplit, urlunsplit

import msgspec

from stillfair import _arguments as arguments
from stillfair._call import Call
from stillfair._core import InputError
from stillfair._text import counted, printable

TOKEN_VARIABLE = "STILLFAIR_TOKEN"
LONGEST_WAIT_SECONDS = 300
FIRST_WAIT_SECONDS = 0.5

_PASSING = {408, 429, 500, 502, 503, 504}
_REPLY_BYTES_PER_ROW = 4096
_REPLY_BYTES = 1 << 20


@dataclass(frozen=True)
class Pacing:
    timeout: float
    retries: int
    # The least time from one request to the next.
    interval: float

    @classmethod
    def of(cls, call: Call) -> "Pacing":
        def positive(option: str, default: float) -> float:
            value = arguments.optional_number(option, getattr(call, option))
            if value is not None and not 1e-4 <= value <= 1e6:
                raise arguments.refuse(option, value, "a number from 0.0001 to 1,000,000")
            return value or default

        retries = 4 if call.retries is None else call.retries
        return cls(
            timeout=positive("timeout", 60),
            retries=arguments.whole_number("retries", retries, below=101),
            interval=1 / positive("rate_limit", float("inf")),
        )


class _PassingError(Exception):
    """A failure that another try may get past, after `wait` seconds if the server named a time."""

    def __init__(self, what: str, wait: float | None = None) -> None:
        super().__init__(what)
        self.wait = wait


class Endpoint:
    def __init__(self, address: str, pacing: Pacing) -> None:
        try:
            import httpx
        except ImportError:
            raise InputError("An endpoint needs httpx: pip install 'stillfair[remote]'.") from None
        try:
            parts = urlsplit(address)
            parts = parts._replace(path=parts.path.rstrip("/") or "/invocations", fragment="")
            self.address = urlunsplit(parts)
            valid = bool(httpx.URL(self.address).host) and parts.port != 0
        except (ValueError, httpx.InvalidURL):
            valid = False
        # These messages leave out the address, which may hold a secret.
        if not valid:
            raise InputError("The endpoint is no valid address. Write https://HOST/invocations.")
        if "@" in parts.netloc:
            raise InputError(f"Take the credentials out of the address, and set {TOKEN_VARIABLE}.")
        self.name = printable(urlunsplit(parts._replace(query="")))
        is_local = _is_loopback(parts.hostname or "")
        self._token = _token(is_safe=parts.scheme == "https" or is_local)
        self._pacing = pacing
        self._earliest = 0.0
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        # A proxy would carry a local request, and its token, off this machine.
        try:
            self._client = httpx.Client(
                headers=headers,
                timeout=pacing.timeout,
                follow_redirects=False,
                trust_env=not is_local,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            # The cause may quote a proxy's password.
            raise InputError(
                "The environment's proxy or certificates cannot be used. Check HTTP_PROXY, "
                "HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. A SOCKS proxy needs httpx[socks]."
            ) from None

    def close(self) -> None:
        self._client.close()

    def predictions(self, columns: Mapping[str, Sequence[Any]]) -> list[Any]:
        """Whatever the reply lists as its predictions."""
        data = list(zip(*columns.values(), strict=True))
        body = msgspec.json.encode({"dataframe_split": {"columns": list(columns), "data": data}})
        most_bytes = _REPLY_BYTES + _REPLY_BYTES_PER_ROW * len(data)
        tries = 0
        while True:
            time.sleep(max(0.0, self._earliest - time.monotonic()))
            self._earliest = time.monotonic() + self._pacing.interval
            try:
                return self._parsed(self._post(body, most_bytes))
            except _PassingError as failure:
                backoff = min(FIRST_WAIT_SECONDS * 2**tries, 30)
                wait = backoff if failure.wait is None else failure.wait
                tries += 1
                if wait > LONGEST_WAIT_SECONDS:
                    raise self._error(f"{failure}, and asks to wait {wait:,.0f} seconds") from None
                if tries > self._pacing.retries:
                    raise self._error(f"{failure}, after {counted(tries, 'attempt')}") from None
                self._earliest = max(self._earliest, time.monotonic() + wait)

    def _post(self, body: bytes, most_bytes: int) -> bytes:
        import httpx

        late = _PassingError(f"gave no full reply within {self._pacing.timeout:g} s (--timeout)")
        deadline = time.monotonic() + self._pacing.timeout
        content = bytearray()
        try:
            with self._client.stream("POST", self.address, content=body) as response:
                for part in response.iter_raw():
                    content += part
                    if len(content) > most_bytes:
                        raise self._error(f"sent a reply of over {most_bytes:,} bytes")
                    if time.monotonic() > deadline:
                        raise late
        except httpx.TimeoutException:
            raise late from None
        except httpx.HTTPError as error:
            raise _PassingError(f"could not be asked ({self._excerpt(str(error))})") from None
        status = response.status_code
        if status == 200:
            return bytes(content)
        if 300 <= status < 400:
            raise self._error(
                f"redirects (status {status}), and rows go only to the address that was given. "
                "Give the final one"
            )
        if status in (401, 403):
            raise self._error(f"refused access (status {status}). Check {TOKEN_VARIABLE}")
        said = self._excerpt(content.decode(errors="replace"))
        what = f"answered with status {status}" + (f" ({said})" if said else "")
        if status in _PASSING:
            raise _PassingError(what, _seconds_in(response.headers.get("Retry-After", "")))
        raise self._error(what)

    def _parsed(self, content: bytes) -> list[Any]:
        try:
            reply = msgspec.json.decode(content)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            reply = None
        predictions = reply.get("predictions") if isinstance(reply, dict) else None
        if not isinstance(predictions, list):
            said = self._excerpt(content.decode(errors="replace"))
            raise self._error(f'did not reply with JSON that has a list of "predictions": {said}')
        # Short tokens turn up in answers by chance.
        if len(self._token) >= 8 and self._token in str(predictions):
            raise self._error("sent the token back among its predictions")
        return predictions

    def _excerpt(self, text: str) -> str:
        """Servers echo headers, with or without JSON's escapes."""
        if self._token:
            text = re.sub(r"\\*".join(map(re.escape, self._token)), "[token]", text[:100_000])
        if query := urlsplit(self.address).query:
            # A server may name a wrong key by itself. Short values turn up by chance.
            values = [part.split("=", 1)[-1] for part in query.split("&")]
            for secret in (query, *(v for v in (*values, *map(unquote, values)) if len(v) >= 8)):
                text = text.replace(secret, "[query]")
        text = " ".join(text.split())
        # MLflow prints the rows first and the cause last.
        return printable(text if len(text) <= 600 else f"{text[:200]} ... {text[-400:]}")

    def _error(self, what: str) -> InputError:
        return InputError(f"{self.name} {what}.")


def require_apart(endpoints: Sequence[Endpoint]) -> None:
    """One token must not go to two servers, and one model needs no comparing with itself."""
    if len({each.address for each in endpoints}) < len(endpoints):
        raise InputError("One endpoint is given twice. Give each once.")
    servers = {urlsplit(each.address)[:2] for each in endpoints}
    if len(servers) > 1 and _token(is_safe=True):
        raise InputError(
            f"{TOKEN_VARIABLE} would go to {len(servers):,} servers. Ask each in a call of its own."
        )


def _token(*, is_safe: bool) -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{TOKEN_VARIABLE} holds a space or a character that no header can carry.")
    if token and not is_safe:
        raise InputError(
            f"{TOKEN_VARIABLE} is set, and http would send it in the clear. Use https, or unset it."
        )
    return token


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _seconds_in(retry_after: str) -> float | None:
    """It is a number of seconds or a date."""
    if re.fullmatch(r"\s*[0-9]{1,12}(\.[0-9]+)?\s*", retry_after):
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None

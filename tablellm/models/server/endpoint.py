"""Where requests go, and which key goes with them."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx2

from tablellm.errors import ModelUnavailable, SettingsError
from tablellm.models.server.services import SERVICES, service_at

OPENAI_URL = "https://api.openai.com/v1"
_SHORTEST_SECRET = 8  # below this, a key is a placeholder such as "none", and hiding it would garble text
_PLAIN_HEADERS = {"accept", "accept-encoding", "connection", "content-length", "content-type", "host", "user-agent"}


@dataclass(frozen=True)
class Endpoint:
    url: str
    api_version: str | None  # Azure's older routes need one
    service: str | None  # where the user or the host name settles it
    key_variable: str
    key: str = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def redact(self, text: str) -> str:
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text

    def require_key(self) -> None:
        if not self.key and service_at(self.host):
            raise ModelUnavailable(f"{self.host} needs a key. Set it with: export {self.key_variable}=...")

    def http_client(self) -> httpx2.Client:
        """A redirect, or a proxy for this machine's own server, would take the data to someone not named."""
        is_local = bool(re.fullmatch(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}", self.host))
        return httpx2.Client(
            follow_redirects=False,
            trust_env=not is_local,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"request": [self._sign]},
        )

    def _sign(self, request: httpx2.Request) -> None:
        if service_at(self.host) != "openai":  # the SDK adds headers from OPENAI_* variables, meant for OpenAI alone
            for name in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[name]
        if self.key:
            header = SERVICES[self.service or "generic"].key_header
            request.headers[header] = f"Bearer {self.key}" if header == "Authorization" else self.key


def find_endpoint(base_url: str | None, service: str | None, key_variable: str | None) -> Endpoint:
    if base_url is None and os.environ.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", OPENAI_URL):
        raise SettingsError("OPENAI_BASE_URL is set, but tablellm does not use it. Name the server with --base-url.")
    if service is not None and service not in SERVICES:
        raise SettingsError(f"Unknown service {service!r}. The services are: {', '.join(SERVICES)}.")
    url = _parse(base_url or OPENAI_URL)
    hosted = service_at(url.host)
    if hosted and url.scheme != "https":
        raise SettingsError(f"Use https:// for {url.host}: http:// would expose your key and data.")
    variable, key = _find_key(key_variable, SERVICES[hosted].key_variable if hosted else None)
    bare = str(url.copy_with(query=None, fragment=None)).rstrip("/").removesuffix("/chat/completions")
    return Endpoint(bare, url.params.get("api-version"), service or hosted, variable, key)


def _parse(base_url: str) -> httpx2.URL:
    try:
        url = httpx2.URL(base_url.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise SettingsError("The base URL must look like http://localhost:8000/v1 or https://HOST/v1.")
    if url.userinfo or set(url.params) - {"api-version"}:
        raise SettingsError("The base URL is recorded, so it cannot hold a password or a query. Set TABLELLM_API_KEY.")
    return url


def _find_key(named: str | None, hosts_own: str | None) -> tuple[str, str]:
    if named is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", named):
        raise SettingsError("api_key_env is the name of an environment variable, such as MY_KEY, not the key itself.")
    variables = [named] if named else [name for name in (hosts_own, "TABLELLM_API_KEY") if name]
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise SettingsError(f"{variable} holds a character that no key has. Copy the key again.")
            return variable, key
    return variables[0], ""

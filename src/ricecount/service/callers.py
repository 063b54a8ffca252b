"""Who may call the service: whoever has the token, or without one this machine's programs and no web page but ours."""

import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Scope

from ricecount.service.config import Config, is_loopback

PUBLIC = ("/", "/livez", "/healthz", "/readyz", "/openapi.json")  # with /portal/: they tell nothing of the operator's


def check_caller(scope: Scope, config: Config) -> None:
    headers, called = Headers(scope=scope), scope["server"][0]
    is_public = scope["path"] in PUBLIC or scope["path"].startswith("/portal/")
    if config.token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and hmac.compare_digest(given.encode("latin-1"), config.token.encode())
        if not (is_public or has_token):
            raise HTTPException(401, "send the service's token as `Authorization: Bearer TOKEN`")
        return
    # By the address that was called, so that it holds however the server was started.
    if not (is_public or config.no_token or is_loopback(called)):
        raise HTTPException(403, "beyond loopback the service needs RICECOUNT_TOKEN, or RICECOUNT_NO_TOKEN=1")
    host = headers.get("host", "localhost")  # a browser always sends one
    if not _is_ours(host, called, config):
        raise HTTPException(403, f"to be called as {host!r}, the service needs RICECOUNT_TOKEN, or RICECOUNT_HOSTS")
    if _is_from_another_site(headers, host, scope["path"]):
        raise HTTPException(403, "without RICECOUNT_TOKEN, the service answers no other site's pages")


def _is_ours(host: str, called: str, config: Config) -> bool:
    """Any site can point its own name at this machine, and its pages then pass for ours in a browser."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    if name in ("localhost", called) or name in config.hosts.lower().replace(",", " ").split():
        return True
    with suppress(ValueError):
        address = ipaddress.ip_address(name)
        return config.no_token or address.is_unspecified or is_loopback(name)
    return config.no_token and ("." not in name or name.endswith(".local"))  # no site can own such a name


def _is_from_another_site(headers: Headers, host: str, path: str) -> bool:
    if origin := headers.get("origin"):
        return origin.lower().partition("://")[2] != host.lower()
    # A picture or script that a page embeds is fetched with no Origin. A link to the portal is welcome.
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"

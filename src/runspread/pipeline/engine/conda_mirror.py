"""Where this user gets conda-forge from, by conda's own settings. It is needed before there is a conda."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError

CHANNEL = "conda-forge"
# Conda's search path, and then mamba's file. A later one wins.
_FOLDERS = (
    "/etc/conda",
    "/var/lib/conda",
    "$CONDA_ROOT",
    "$XDG_CONFIG_HOME/conda",
    "~/.config/conda",
    "~/.conda",
)
_FILES = [
    *(f"{folder}/{name}" for folder in _FOLDERS for name in (".condarc", "condarc", "condarc.d")),
    *("~/.mambarc", "~/.condarc", "$CONDA_PREFIX/.condarc", "$CONDA_PREFIX/condarc", "$CONDARC"),
]


def user_settings() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for written in _FILES:
        place = Path(os.path.expandvars(written)).expanduser()
        for path in sorted(place.glob("*.y*ml")) if os.path.isdir(place) else [place]:
            try:
                found = yaml.safe_load(os.path.expandvars(path.read_text(encoding="utf-8")))
            except OSError:
                continue
            except (yaml.YAMLError, ValueError) as error:
                raise InputError(f"{path}, a file of conda's settings, is no YAML: {error}") from None
            for key, value in found.items() if isinstance(found, dict) else ():
                known = settings.get(key)
                if isinstance(value, dict) and isinstance(known, dict):
                    value = known | value
                elif isinstance(value, list) and isinstance(known, list):
                    value = value + known
                settings[key] = value if value is not None else known
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        settings["channel_alias"] = alias
    listed = [name.strip() for name in os.environ.get("CONDA_CHANNELS", "").split(",")]
    return settings | {"channels": [*filter(None, listed), *(settings.get("channels") or [])]}


def conda_forge(settings: dict[str, Any]) -> str:
    """The address of the user's mirror, or else the channel's name."""
    for key in ("mirrored_channels", "custom_multichannels"):
        if addresses := (settings.get(key) or {}).get(CHANNEL):
            return str(addresses[0])
    if base := (settings.get("custom_channels") or {}).get(CHANNEL):
        return f"{base.rstrip('/')}/{CHANNEL}"
    for channel in settings["channels"]:
        if re.fullmatch(rf"\w+://.*/{CHANNEL}(?:-(?:remote|mirror|proxy))?/?", str(channel)):
            return str(channel).rstrip("/")
    alias = settings.get("channel_alias")
    return f"{alias.rstrip('/')}/{CHANNEL}" if alias else CHANNEL


def network_variables(settings: dict[str, Any]) -> dict[str, str]:
    """Conda's proxies and certificates, as other programs take them."""
    proxies = settings.get("proxy_servers") or {}
    found = {f"{scheme}_proxy": str(proxies[scheme]) for scheme in ("http", "https") if proxies.get(scheme)}
    if isinstance(certificates := settings.get("ssl_verify"), str) and os.path.isfile(certificates):
        found["SSL_CERT_FILE"] = certificates
    return found


def without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@|(?<=/t/)[\w-]+", "", text)

"""QGIS's proxy and certificates, in the form that child processes understand."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy


@cache
def main_manager() -> QgsNetworkAccessManager:
    """First call this on the main thread: only its manager hears when the options change."""
    return QgsNetworkAccessManager.instance()


def proxy_variables() -> dict[str, str]:
    """The proxy of QGIS's network options. Empty if there is none, or it is the system's."""
    manager = main_manager()
    proxy = manager.fallbackProxy()
    if not proxy.hostName():
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    address = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
    direct_hosts = [urlsplit(url).hostname or url for url in manager.noProxyList() if url]
    variables = {"http_proxy": address, "https_proxy": address, "no_proxy": ",".join(direct_hosts)}
    return {**variables, **{name.upper(): value for name, value in variables.items()}}


def certificate_variables(bundle: Path) -> dict[str, str]:
    """Makes pip and uv trust the system's authorities and any that were added to QGIS."""
    authentication = QgsApplication.authManager()
    variables = {"UV_SYSTEM_CERTS": "1"}
    if trusted := bytes(authentication.trustedCaCertsPemText()):
        bundle.write_bytes(trusted)
        variables["PIP_CERT"] = str(bundle)
        if authentication.databaseCAs() or authentication.extraFileCAs():
            variables["SSL_CERT_FILE"] = str(bundle)
    return variables

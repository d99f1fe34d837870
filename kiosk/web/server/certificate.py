"""The self-signed certificate of the desk's TLS listener."""

import ipaddress
import re
import socket
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from enrollment.crypto.files import private_file
from enrollment.errors import Refused
from kiosk.settings.sections import WebSettings

LIFETIME = timedelta(days=825)  # the longest that Apple's systems accept
BACKDATING = timedelta(days=1)  # for browsers whose clock is behind ours
HOST_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")


def own_names(web: WebSettings) -> list[str]:
    """What this machine is likely to be called, without asking the network."""
    host = socket.gethostname().lower()
    names = [host, f"{host.partition('.')[0]}.local", "localhost"]
    if web.desk_listen and not ipaddress.ip_address(web.desk_listen.host).is_unspecified:
        names.insert(0, web.desk_listen.host)
    return list(dict.fromkeys(names))


def create(web: WebSettings, names: Sequence[str]) -> x509.Certificate:
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "hand-kiosk desk")])
    start = datetime.now(UTC) - BACKDATING
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
        # Not an authority: a browser that trusts it trusts these names and no other.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    with private_file(web.certificate) as certificate_file, private_file(web.key) as key_file:
        key_file.write(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        certificate_file.write(certificate.public_bytes(pem))
    return certificate


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def names_in(file: Path) -> frozenset[str]:
    """The host names and addresses that a certificate stands for."""
    certificate = x509.load_pem_x509_certificate(file.read_bytes())
    try:
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        raise ValueError("it names no host") from None
    return frozenset(str(n.value).lower() for n in names if isinstance(n, x509.DNSName | x509.IPAddress))


def covers(names: frozenset[str], host: str) -> bool:
    return host in names or f"*.{host.partition('.')[2]}" in names


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        if not HOST_NAME.fullmatch(name.lower()):
            raise Refused(f"{name!r} is not a host name or an IP address. Give it without a port.") from None
        return x509.DNSName(name.lower())

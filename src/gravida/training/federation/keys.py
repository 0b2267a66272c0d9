"""Certificates with which the coordinator and the sites prove themselves to each other."""

import ipaddress
import os
import re
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from gravida.errors import InputError, UsageError

COORDINATOR = "coordinator"
ROSTER = "sites.txt"
MOST_SITES = 100
_FILES = ("authority.pem", "certificate.pem", "key.pem")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
_HOST = re.compile(r"[A-Za-z0-9]([A-Za-z0-9.-]{0,251}[A-Za-z0-9])?")
_AUTHORITY = "Gravida federation"
_PEM = serialization.Encoding.PEM


class Keys(NamedTuple):
    authority: bytes
    certificate: bytes
    key: bytes


def make_keys(out: Path, hosts: Sequence[str], sites: Sequence[str], *, days: int = 365) -> None:
    """Write a folder for the coordinator, which sites reach at `hosts`, and one for each site.

    The authority's own key is never stored, so nobody can admit another site later.
    """
    _check_sites(sites)
    addresses = x509.SubjectAlternativeName([_address(host) for host in hosts])
    if taken := [name for name in (COORDINATOR, *sites) if (out / name).exists()]:
        raise UsageError(f"{out / taken[0]} exists already. Choose another --out.")
    signer, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)

    def certify(name: str, key: ec.EllipticCurvePrivateKey, *more: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            issuer_name=_subject(_AUTHORITY),
            subject_name=_subject(name),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            # A laptop without internet may have a slow clock.
            not_valid_before=now - timedelta(days=2),
            not_valid_after=now + timedelta(days=days),
        ).add_extension(x509.BasicConstraints(ca=key is signer, path_length=None), critical=True)
        for extension in more:
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(signer, hashes.SHA256()).public_bytes(_PEM)

    authority = certify(_AUTHORITY, signer)
    serves = [x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), addresses]
    joins = [x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])]
    for name in (COORDINATOR, *sites):
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = certify(name, key, *(serves if name == COORDINATOR else joins))
        secret = key.private_bytes(
            _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (out / name).mkdir(mode=0o700, parents=True)
        for file, content in zip(_FILES, Keys(authority, certificate, secret), strict=True):
            descriptor = os.open(out / name / file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(descriptor, "wb") as opened:
                opened.write(content)
    (out / COORDINATOR / ROSTER).write_text("".join(f"{name}\n" for name in sites))


def read_keys(folder: Path, *, coordinator: bool) -> Keys:
    _, certificate_file, key_file = paths = [folder / file for file in _FILES]
    try:
        keys = Keys(*(path.read_bytes() for path in paths))
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate_file, key_file)
        x509.load_pem_x509_certificate(keys.authority)
        certificate = x509.load_pem_x509_certificate(keys.certificate)
    except (OSError, ValueError):
        raise InputError(
            f"{folder} must hold {', '.join(_FILES)}, as `gravida federate keys` writes them."
        ) from None
    if (certificate.subject == _subject(COORDINATOR)) != coordinator:
        whose = "the coordinator's" if coordinator else "a site's"
        raise UsageError(f"The keys in {folder} are not {whose}.")
    if (until := certificate.not_valid_after_utc) < datetime.now(UTC):
        raise InputError(f"The keys in {folder} expired on {until:%Y-%m-%d}. Make new ones.")
    return keys


def read_roster(folder: Path) -> list[str]:
    if not (folder / ROSTER).is_file():
        raise InputError(f"{folder / ROSTER} is missing. It names one site on each line.")
    sites = (folder / ROSTER).read_text(encoding="utf-8-sig", errors="replace").split()
    _check_sites(sites)
    return sites


def _check_sites(sites: Sequence[str]) -> None:
    for name in sites:
        if not _NAME.fullmatch(name) or name.lower() == COORDINATOR:
            raise UsageError(
                f"A site's name is up to 40 letters, digits, - and _, other than {COORDINATOR}; "
                f"got {name!r}."
            )
    if not 2 <= len({name.lower() for name in sites}) == len(sites) <= MOST_SITES:
        raise UsageError(f"Name 2 to {MOST_SITES} different sites; got {', '.join(sites)}.")


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _address(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not _HOST.fullmatch(host):
            raise UsageError(
                f"A host is a name or an IP address, without a port; got {host!r}."
            ) from None
        return x509.DNSName(host)

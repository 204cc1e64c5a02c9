"""Signs certificates again with other dates, for the tests. No clock is changed.

Reads {days, authorities: [PEM of certificate and key], files: {path: text}}, and prints the files, whose certificates
now end so many days from now.
"""

import base64
import datetime
import json
import re
import sys

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n")
EMBEDDED = re.compile(r"(?<=client-certificate-data: )\S+")
YEAR = datetime.timedelta(days=365)


def signed_again(pem: str, authorities: list[str], days: float) -> str:
    former = x509.load_pem_x509_certificate(pem.encode())
    by_subject = {x509.load_pem_x509_certificate(each.encode()).subject: each for each in authorities}
    issuer = by_subject[former.issuer]
    end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days=days)
    builder = x509.CertificateBuilder(
        former.issuer, former.subject, former.public_key(), former.serial_number, end - YEAR, end, [*former.extensions]
    )
    key = serialization.load_pem_private_key(issuer.encode(), None)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def aged(text: str, authorities: list[str], days: float) -> str:
    def embedded(found: re.Match[str]) -> str:
        return base64.b64encode(aged(base64.b64decode(found[0]).decode(), authorities, days).encode()).decode()

    return EMBEDDED.sub(embedded, CERTIFICATE.sub(lambda found: signed_again(found[0], authorities, days), text))


asked = json.load(sys.stdin)
print(json.dumps({path: aged(text, asked["authorities"], asked["days"]) for path, text in asked["files"].items()}))

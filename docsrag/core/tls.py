"""The certificate authorities that docsrag trusts, for sites and for services alike."""

import ssl
from functools import cache

import certifi


@cache
def tls_context() -> ssl.SSLContext:
    # The system's authorities, or SSL_CERT_FILE's; some Pythons come with none.
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    # From 3.13 Python refuses authorities that lack an extension, as many companies' own do.
    # curl and the browsers take them.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def why_refused(error: BaseException | None) -> str:
    """OpenSSL's reason, if a certificate is what caused this error."""
    while error:
        if reason := getattr(error, "verify_message", ""):
            return reason.partition(", certificate is not valid")[0].lower()
        error = error.__cause__ or error.__context__
    return ""

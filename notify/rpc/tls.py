"""The server's certificate, from the NOTIFY_GRPC_TLS_* settings."""

import ssl

import grpc
from django.conf import settings
from django.core.management.base import CommandError


def server_credentials() -> grpc.ServerCredentials | None:
    """None when TLS is off. Half a setup is an error, and never plain text."""
    environment = settings.NOTIFY
    certificate, key = environment.grpc_tls_certificate, environment.grpc_tls_key
    client_ca = environment.grpc_tls_client_ca
    if not (certificate or key or client_ca):
        return None
    if not (certificate and key):
        raise CommandError("TLS needs both NOTIFY_GRPC_TLS_CERTIFICATE and NOTIFY_GRPC_TLS_KEY.")

    # gRPC would only say that it failed to bind.
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        trial.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise CommandError(
            "NOTIFY_GRPC_TLS_CERTIFICATE and NOTIFY_GRPC_TLS_KEY must name a PEM certificate and "
            f"its unencrypted key: {error}"
        ) from None
    try:
        if client_ca:
            trial.load_verify_locations(client_ca)
    except OSError as error:
        raise CommandError(f"NOTIFY_GRPC_TLS_CLIENT_CA must name a PEM file: {error}") from None

    return grpc.ssl_server_credentials(
        [(key.read_bytes(), certificate.read_bytes())],
        root_certificates=client_ca.read_bytes() if client_ca else None,
        require_client_auth=client_ca is not None,
    )

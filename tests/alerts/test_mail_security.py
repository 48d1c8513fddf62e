"""From STALEWORK_EMAIL_URL to a server that insists on TLS and a password."""

import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from dashboard.settings import environment
from stalework.models import Delivery
from tests.support.alert_rows import escalate, flush

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
SCHEMES = ["smtp+tls", "smtps", "smtp+ssl"]


@pytest.fixture
def send(project, reviewer, smtp, settings, monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    def authenticator(server, session, envelope, mechanism, given):
        is_right = (given.login, given.password) == (b"me@example.com", b"p@ss:w/rd")
        return AuthResult(success=is_right, handled=False)

    def send(scheme, *, password="p%40ss%3Aw%2Frd", issuer=authority, name="127.0.0.1"):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        issuer.issue_cert(name).configure_cert(context)
        starttls = {"tls_context": context, "require_starttls": True}
        # aiosmtpd does not count TLS from the first byte as TLS.
        implicit = {"ssl_context": context, "auth_require_tls": False}
        options = starttls if scheme == "smtp+tls" else implicit
        smtp.stop()
        smtp.start(auth_required=True, authenticator=authenticator, **options)
        url = f"{scheme}://me%40example.com:{password}@127.0.0.1:{smtp.port}"
        monkeypatch.setenv("STALEWORK_EMAIL_URL", url)
        for setting, value in environment.email().items():
            setattr(settings, setting, value)
        escalate(project)
        flush(project)
        return Delivery.objects.get()

    return send


@pytest.mark.parametrize("scheme", SCHEMES)
def test_mail_arrives_over_tls_with_a_password(send, smtp, scheme):
    delivery = send(scheme)
    assert (delivery.state, delivery.error, len(smtp.messages)) == ("sent", "", 1)


@pytest.mark.parametrize("scheme", SCHEMES[:2])
@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"password": "wrong"}, "535"),
        ({"issuer": trustme.CA()}, "certificate verify failed"),
        ({"name": "mail.example.com"}, "certificate verify failed"),
    ],
    ids=["password", "authority", "name"],
)
def test_a_wrong_password_or_certificate_is_named_and_retried(send, smtp, scheme, mistake, cause):
    delivery = send(scheme, **mistake)
    assert (delivery.state, smtp.messages) == ("pending", [])
    assert cause in delivery.error


@pytest.mark.parametrize(("scheme", "port"), [("smtp", 25), ("smtp+tls", 587), ("smtps", 465)])
def test_each_scheme_has_its_usual_port(monkeypatch, scheme, port):
    monkeypatch.setenv("STALEWORK_EMAIL_URL", f"{scheme}://127.0.0.1")
    assert environment.email()["EMAIL_PORT"] == port

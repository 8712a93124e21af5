//! Which servers are trusted: those that the system trusts, and those that the gateway does. Node carries Mozilla's
//! roots, so it works on a system that has none, and its owner names a private domain in `NODE_EXTRA_CA_CERTS`.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::Verifier;

#[derive(Debug)]
struct Trust {
    system: Verifier,
    extra: Vec<CertificateDer<'static>>,
}

pub fn config() -> Result<ClientConfig, Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let file = std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| CertificateDer::pem_file_iter(path).ok());
    let extra: Vec<_> = file.into_iter().flatten().map_while(Result::ok).collect();
    let roots = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().chain(&extra).cloned();
    let trust = Trust { system: Verifier::new_with_extra_roots(roots, provider.clone())?, extra };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(trust)).with_no_client_auth())
}

impl ServerCertVerifier for Trust {
    /// `openssl req -x509` makes a certificate that is its own authority. Node takes a listed one from a server, and
    /// rustls does not. It says so only after it has checked the dates.
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.system.verify_server_cert(server, intermediates, name, ocsp, now) {
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.extra.contains(server) => {
                verify_server_name(&ParsedCertificate::try_from(server)?, name)
                    .map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls12_signature(message, server, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls13_signature(message, server, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}

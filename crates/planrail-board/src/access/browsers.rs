//! The browsers that may come back after a restart, with no token.
//!
//! A lasting cookie would not do: browsers send it to every port of a host, and to whoever takes the board's port while
//! it is down. So a browser keeps a private key that no script can read out, and signs a challenge that is new at each
//! start. A key counts only on the port where it was made, so nobody on that port can pass on the challenge of a board
//! that had to take another.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use data_encoding::HEXLOWER;
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};

const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// An uncompressed point of P-256.
const KEY_BYTES: usize = 65;

/// An empty file for each, named by its port and its public key.
pub struct Browsers {
    folder: PathBuf,
    port: u16,
}

impl Browsers {
    pub fn new(home: &Path, port: u16) -> Browsers {
        Browsers { folder: home.join("browsers"), port }
    }

    /// A tunnel's end, or `localhost`, can be another program's while this board runs.
    pub fn can_be_remembered_at(&self, host: &str) -> bool {
        host == format!("127.0.0.1:{}", self.port)
    }

    pub fn remember(&self, key: &str) -> io::Result<()> {
        let (_, file) = self.file_of(key).ok_or(io::ErrorKind::InvalidInput)?;
        if !self.folder.is_dir() {
            fs::create_dir(&self.folder)?;
        }
        fs::write(file, "")?;
        let mut known = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        known.try_for_each(|file| if is_fresh(&file) { Ok(()) } else { fs::remove_file(file) })
    }

    /// Whether a browser that is remembered has signed `challenge`.
    pub fn vouch(&self, key: &str, signature: &str, challenge: &str) -> bool {
        let Some(((key, file), signature)) = self.file_of(key).zip(HEXLOWER.decode(signature.as_bytes()).ok()) else {
            return false;
        };
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, key);
        is_fresh(&file) && key.verify(challenge.as_bytes(), &signature).is_ok()
    }

    fn file_of(&self, key: &str) -> Option<(Vec<u8>, PathBuf)> {
        let bytes = HEXLOWER.decode(key.as_bytes()).ok().filter(|bytes| bytes.len() == KEY_BYTES)?;
        Some((bytes, self.folder.join(format!("{}-{key}", self.port))))
    }
}

fn is_fresh(file: &Path) -> bool {
    let made = file.metadata().and_then(|metadata| metadata.modified());
    made.is_ok_and(|made| made.elapsed().unwrap_or_else(|ahead| ahead.duration()) < REMEMBERED_FOR)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use ring::rand::SystemRandom;
    use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as SIGNING, EcdsaKeyPair, KeyPair};

    use super::*;

    #[test]
    fn a_signature_counts_for_its_own_challenge_and_port_while_its_key_is_remembered() {
        let (home, random) = (tempfile::tempdir().unwrap(), SystemRandom::new());
        let document = EcdsaKeyPair::generate_pkcs8(&SIGNING, &random).unwrap();
        let pair = EcdsaKeyPair::from_pkcs8(&SIGNING, document.as_ref(), &random).unwrap();
        let key = HEXLOWER.encode(pair.public_key().as_ref());
        let signature = HEXLOWER.encode(pair.sign(&random, b"first").unwrap().as_ref());
        let admits = |port, challenge| Browsers::new(home.path(), port).vouch(&key, &signature, challenge);
        let browsers = Browsers::new(home.path(), 1);

        assert!(!admits(1, "first"));
        browsers.remember(&key).unwrap();
        assert_eq!([admits(1, "first"), admits(1, "second"), admits(2, "first")], [true, false, false]);

        let file = fs::File::options().write(true).open(browsers.file_of(&key).unwrap().1).unwrap();
        file.set_modified(SystemTime::now() - REMEMBERED_FOR).unwrap();
        assert!(!admits(1, "first"));
        assert!(browsers.remember("../planrail.db").is_err());
    }
}

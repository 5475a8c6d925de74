//! Stripe's way of signing a webhook, which ours to the operator follows:
//! `t=SECONDS,v1=HMAC-SHA256(secret, "SECONDS.BODY")`.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;

/// An older signature may be a replay. Stripe signs each try anew.
const MAX_AGE_SECONDS: u64 = 300;

fn digest(secret: &str, second: i64, body: &[u8]) -> Hmac<Sha256> {
    let digest = Hmac::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    Mac::chain_update(Mac::chain_update(digest, format!("{second}.")), body)
}

pub fn sign(secret: &str, body: &[u8], now: Timestamp) -> String {
    let tag = digest(secret, now.as_second(), body).finalize().into_bytes();
    format!("t={},v1={}", now.as_second(), hex::encode(tag))
}

/// While a secret is being replaced, the header has a signature for each.
pub fn is_signed(secret: &str, body: &[u8], header: &str, now: Timestamp) -> bool {
    let values =
        |name: &'static str| header.split(',').filter_map(move |it| it.trim().strip_prefix(name));
    let Some(second) = values("t=").next().and_then(|it| it.parse::<i64>().ok()) else {
        return false;
    };
    let expected = digest(secret, second, body);
    let matches = |tag: Vec<u8>| expected.clone().verify_slice(&tag).is_ok();
    second.abs_diff(now.as_second()) <= MAX_AGE_SECONDS
        && values("v1=").filter_map(|tag| hex::decode(tag).ok()).any(matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fresh_signature_of_the_same_body_and_secret_passes() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let header = sign("secret", b"body", at(1_000));
        assert!(is_signed("secret", b"body", &header, at(1_300)));
        assert!(is_signed("secret", b"body", &header.replace(",", ",v1=00,"), at(1_000)));
        assert!(!is_signed("secret", b"body", &header, at(1_301)));
        assert!(!is_signed("secret", b"body", &header, at(699)));
        assert!(!is_signed("secret", b"body!", &header, at(1_000)));
        assert!(!is_signed("other", b"body", &header, at(1_000)));
        for header in
            [&header.replace("v1", "v0"), &header.replace("t=1000", "t=1001"), "t=1000,v1="]
        {
            assert!(!is_signed("secret", b"body", header, at(1_000)), "{header}");
        }
    }
}

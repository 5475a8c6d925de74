//! Values in their many spellings, from the text to the verdict.

use crate::{inquiry, labels};

#[tokio::test]
async fn a_value_verifies_in_any_spelling_and_no_other_value_does() {
    for (text, name, right, wrong) in [
        ("Amount due: CHF 740.00", "amount due", "740 francs", "GBP 740.00"),
        ("Grant: $2.5 Million", "grant", "2500000", "2.5"),
        ("Refund: 64.90-", "refund", "-64.9", "64.9"),
        ("Shipped: 08-Feb-2027 16:40", "shipped", "2027-02-08", "2027-02-08T04:40:00"),
        ("Stay: 1 hour 40 minutes", "stay", "100 minutes", "1 hour"),
        ("Notice period: two weeks", "notice period", "14 days", "2 days"),
    ] {
        let verify = async |value| {
            let verified = inquiry().await.verify(&text.into(), &labels(&[name])[0], value).await;
            verified.unwrap().probability
        };
        assert!(verify(right).await > 0.5, "{right} in {text}");
        assert_eq!(verify(wrong).await, 0.0, "{wrong} in {text}");
    }
}

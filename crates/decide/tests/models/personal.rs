//! Entities for redaction.

use crate::{inquiry, labels};

/// Each entity as "type: text".
async fn found(text: &str, types: &[&str]) -> Vec<String> {
    let entities = inquiry().await.entities(&text.into(), &labels(types)).await.unwrap();
    let said = entities.iter().map(|entity| {
        let excerpt = &entity.excerpt;
        let sliced: String = text.chars().take(excerpt.end).skip(excerpt.start).collect();
        assert_eq!(sliced, excerpt.text);
        format!("{}: {sliced}", types[entity.label])
    });
    said.collect()
}

#[tokio::test]
async fn a_firm_on_its_own_line_keeps_its_first_word_and_gains_no_other() {
    for (line, firm) in [
        ("Dray Builders", "Dray Builders"),
        ("Quill Accountants", "Quill Accountants"),
        ("Invoiced Tesco", "Tesco"),
        ("Fwd Amazon", "Amazon"),
        ("Cancel Netflix", "Netflix"),
    ] {
        let text =
            format!("{line}\n14 Mill Road, Leeds\nDear Mr Hughes, your contract ends on 3 May.");
        assert_eq!(found(&text, &["company"]).await, [format!("company: {firm}")]);
    }
}

#[tokio::test]
async fn a_type_takes_only_its_own_kind() {
    let text = "Order 7731-0042 of 2027-01-05 went to 9 Birch Road. Paid by 4242 4242 4242 4242 \
        from 203.0.113.7. Born 3 May 1990, tel. (415) 555-0132 x12.";
    assert_eq!(found(text, &["US_SSN", "passport number", "IBAN"]).await, [""; 0]);
    assert_eq!(
        found(text, &["order number", "credit card", "IP address", "DOB", "phone"]).await,
        [
            "order number: 7731-0042",
            "credit card: 4242 4242 4242 4242",
            "IP address: 203.0.113.7",
            "DOB: 3 May 1990",
            "phone: (415) 555-0132 x12",
        ]
    );
}

#[tokio::test]
async fn names_are_found_in_any_case_and_order() {
    let text = "The form came from HELGA NOWICKI today.\nwe asked tom fisher about it.\n\
        The guest is Adeyemi, Peter and he has paid. NOWICKI agreed.";
    assert_eq!(
        found(text, &["name"]).await,
        ["name: HELGA NOWICKI", "name: tom fisher", "name: Adeyemi, Peter", "name: NOWICKI"]
    );
}

//! Tasks that bring examples, on the default models. The examples are model-labelled.

use std::sync::Arc;

use weirgate_decide::*;

use crate::{inquiry, labels};

const TICKETS: [[&str; 5]; 3] = [
    [
        "You charged my card twice this month",
        "The invoice shows the wrong amount",
        "Why is my bill higher than last time?",
        "I need a receipt for my last payment",
        "There is a fee on my invoice that I do not recognise",
    ],
    [
        "My parcel has not arrived yet",
        "The courier left the box in the rain",
        "Where is my order? The tracking has not moved",
        "The package went to the wrong address",
        "When will my order be delivered?",
    ],
    [
        "I forgot my password",
        "The login page says my account is locked",
        "I cannot sign in since yesterday",
        "The code for signing in never comes",
        "How do I reset my password?",
    ],
];

fn tickets(label_count: usize, each: usize) -> Vec<Example> {
    let of_label = |label: usize| {
        TICKETS[label][..each].iter().map(move |text| Example { text: (*text).into(), label })
    };
    (0..label_count).flat_map(of_label).collect()
}

fn taught(examples: Vec<Example>) -> Framing {
    Framing { teaching: Some(Teaching::Examples(examples.into())), ..Framing::default() }
}

async fn classify(names: &[&str], framing: &Framing, texts: &[&str]) -> Vec<Distribution> {
    let texts: Vec<Arc<str>> = texts.iter().map(|text| (*text).into()).collect();
    inquiry().await.classify(&texts, &labels(names), framing).await.unwrap()
}

fn winners(all: &[Distribution]) -> Vec<usize> {
    all.iter().map(Distribution::winner).collect()
}

const UNSEEN: [&str; 3] = [
    "I was billed for a plan that I never chose",
    "The delivery is a week late",
    "My password is not accepted any more",
];

#[tokio::test]
async fn examples_give_meaning_to_codes_and_a_strange_text_is_doubted() {
    let framing = taught(tickets(3, 5));
    let codes = ["Q7", "Q2", "Q9"];
    assert_eq!(winners(&classify(&codes, &framing, &UNSEEN).await), [0, 1, 2]);
    let strange = ["Glaciers carve valleys over thousands of years."];
    assert!(classify(&codes, &framing, &strange).await[0].winning_probability() < 0.55);
    assert_eq!(winners(&classify(&["Q7", "Q2", "Q9", "other"], &framing, &strange).await), [3]);
}

#[tokio::test]
async fn a_label_without_examples_can_win() {
    let framing = taught(tickets(2, 5));
    assert_eq!(
        winners(&classify(&["billing", "delivery", "login"], &framing, &UNSEEN).await),
        [0, 1, 2]
    );
}

#[tokio::test]
async fn one_house_rule_moves_its_own_kind_of_text_and_no_other() {
    let names = ["billing", "delivery", "login"];
    let rule = Example { text: "My gift voucher was not taken off the bill".into(), label: 1 };
    let texts = [&["The gift voucher has not been deducted from my bill"], &UNSEEN[1..]].concat();
    assert_eq!(winners(&classify(&names, &Framing::default(), &texts).await), [0, 1, 2]);
    let framing = taught(vec![rule]);
    assert_eq!(winners(&classify(&names, &framing, &texts).await), [1, 1, 2]);
    assert_eq!(winners(&classify(&names, &framing, &["Please send me an invoice"]).await), [0]);
}

#[tokio::test]
async fn a_result_owes_nothing_to_the_order_of_examples_or_to_its_batch_mates() {
    let codes = ["Q7", "Q2", "Q9"];
    let together = classify(&codes, &taught(tickets(3, 4)), &UNSEEN).await;
    let reversed = taught(tickets(3, 4).into_iter().rev().collect());
    assert_eq!(classify(&codes, &reversed, &UNSEEN[1..2]).await, together[1..2]);
}

#[tokio::test]
async fn a_stored_classifier_names_its_mislabelled_example_and_obeys_a_correction() {
    let (inquiry, labels) = (inquiry().await, labels(&["billing", "delivery", "login"]));
    let mut examples = tickets(3, 5);
    examples.push(Example { text: "I have forgotten the password".into(), label: 1 });
    let texts: Vec<Arc<str>> = examples.iter().map(|it| Arc::clone(&it.text)).collect();
    let embeddings = inquiry.embed_examples(&texts).await.unwrap();
    let (learnt, assessment) = inquiry.learn(&labels, &examples, &embeddings).await.unwrap();
    assert_eq!((assessment.suspects[0].example, assessment.suspects[0].suggested), (15, 2));
    assert!((0.7..1.0).contains(&assessment.accuracy.unwrap()), "{assessment:?}");

    let learnt = Learnt::from_bytes(&learnt.to_bytes()).unwrap();
    let framing = Framing { teaching: Some(Teaching::Learnt(learnt.into())), ..Framing::default() };
    let texts = ["I have  FORGOTTEN the password".into(), UNSEEN[0].into()];
    assert_eq!(winners(&inquiry.classify(&texts, &labels, &framing).await.unwrap()), [1, 0]);
    assert_eq!(inquiry.decided_by(), [LearntTier::NAME]);
}

#[tokio::test]
async fn examples_on_a_statements_topic_do_not_overrule_a_negation() {
    let leaving = [
        "Please cancel my subscription",
        "I want to end my subscription today",
        "Close my account",
        "Cancel my plan, I am leaving",
        "I no longer want this subscription",
    ];
    let staying = tickets(3, 5).into_iter().map(|example| Example { label: 0, ..example });
    let examples = staying.chain(leaving.map(|text| Example { text: text.into(), label: 1 }));
    let hints = Hints { teaching: taught(examples.collect()).teaching, ..Hints::default() };
    let texts = ["Please do not cancel my subscription".into(), "End my membership".into()];
    let statement = ["The customer wants to leave.".to_owned()];
    let yes = inquiry().await.yes_no(&texts, &statement, &hints).await.unwrap().concat();
    assert!(yes[0] < 0.5 && yes[1] > 0.5, "{yes:?}");
}

#[tokio::test]
async fn examples_say_what_a_statement_and_a_scale_mean() {
    let as_two = |example: Example| Example { label: usize::from(example.label == 1), ..example };
    let teaching = taught(tickets(3, 5).into_iter().map(as_two).collect()).teaching;
    let texts: Vec<Arc<str>> = UNSEEN.map(Arc::from).into();
    let statement = ["This is for the blue team.".to_owned()];
    let hints = Hints { teaching, ..Hints::default() };
    let yes = inquiry().await.yes_no(&texts, &statement, &hints).await.unwrap().concat();
    assert!(yes[0] < 0.5 && yes[1] > 0.5 && yes[2] < 0.5, "{yes:?}");

    let scale = ["P3", "P2", "P1"].map(str::to_owned);
    let rated = inquiry().await.rate(&texts, &scale, &taught(tickets(3, 5))).await.unwrap();
    assert_eq!(winners(&rated), [0, 1, 2]);
}

//! Faults that other decision models have had, tried on the default models.

use std::sync::Arc;

use weirgate_decide::*;

use crate::{filler, inquiry, labels};

async fn classify(text: &str, labels: &[Label]) -> Distribution {
    inquiry().await.classify(&[text.into()], labels, &Framing::default()).await.unwrap().remove(0)
}

async fn yes_no(text: &str, statement: &str, hints: &Hints) -> f64 {
    inquiry().await.yes_no(&[text.into()], &[statement.to_owned()], hints).await.unwrap()[0][0]
}

#[tokio::test]
async fn option_order_does_not_decide() {
    let text = "The courier left my parcel in the rain and the box fell apart.";
    let mut names = vec![
        "billing", "damaged delivery", "late delivery", "login", "returns", "praise", "jobs",
        "other",
    ];
    let forwards = classify(text, &labels(&names)).await;
    names.reverse();
    let backwards = classify(text, &labels(&names)).await;
    assert_eq!(forwards.winner(), 1);
    for (a, b) in forwards.probabilities().iter().zip(backwards.probabilities().iter().rev()) {
        assert!((a - b).abs() < 1e-6);
    }
}

/// The hypotheses of each share one reading of the text.
#[tokio::test]
async fn order_decides_neither_among_few_labels_nor_on_a_scale() {
    let review = "The soup was cold, though the waiter was kind about it.";
    assert_order_does_not_decide(review).await;
    assert_order_does_not_decide(&format!("{}{review} {}", filler(1_500), filler(900))).await;
}

async fn assert_order_does_not_decide(text: &str) {
    let mut names = vec!["food", "service", "price", "noise"];
    let mut scale = ["awful", "poor", "good", "superb"].map(String::from);
    let mut runs = Vec::new();
    for _ in 0..2 {
        let rated = inquiry().await.rate(&[text.into()], &scale, &Framing::default()).await;
        runs.push([classify(text, &labels(&names)).await, rated.unwrap().remove(0)]);
        names.reverse();
        scale.reverse();
    }
    for (forwards, backwards) in runs[0].iter().zip(&runs[1]) {
        for (a, b) in forwards.probabilities().iter().zip(backwards.probabilities().iter().rev()) {
            assert!((a - b).abs() < 1e-6, "{forwards:?} against {backwards:?}");
        }
    }
}

#[tokio::test]
async fn batch_mates_do_not_decide() {
    let (text, labels) =
        ("Could be the card, could be the app.", labels(&["payments", "software"]));
    let mut texts: Vec<Arc<str>> = (1..32).map(|n| filler(n * 4).into()).collect();
    texts.insert(17, text.into());
    let batch = inquiry().await.classify(&texts, &labels, &Framing::default()).await.unwrap();
    assert_eq!(batch[17], classify(text, &labels).await);
}

#[tokio::test]
async fn negation_is_heeded() {
    let labels = labels(&["cancel", "keep"]);
    assert_eq!(classify("Please keep my membership, I am not leaving", &labels).await.winner(), 1);
    assert_eq!(classify("Please end my membership, I am not staying", &labels).await.winner(), 0);
}

#[tokio::test]
async fn evidence_counts_anywhere_and_length_alone_does_not() {
    let (evidence, statement) =
        ("Water is dripping through my kitchen ceiling. ", "The writer reports a leak.");
    let (long, hints) = (filler(19_000), Hints::default());
    assert!(yes_no(&long, statement, &hints).await < 0.2);
    let middle = long[..9_000].rfind(". ").unwrap() + 2;
    for at in [middle, long.len()] {
        let text = format!("{}{evidence}{}", &long[..at], &long[at..]);
        assert!(yes_no(&text, statement, &hints).await > 0.7, "at {at}");
        assert_eq!(
            classify(&text, &labels(&["rent", "plumbing", "parking"])).await.winner(),
            1,
            "at {at}"
        );
    }
}

#[tokio::test]
async fn none_of_many_labels_is_dropped() {
    let things = [
        "boiler", "window", "roof", "door", "carpet", "fridge", "lift", "shower", "gate", "oven",
        "alarm",
    ];
    let wishes = ["repair", "replace", "clean", "paint", "inspect", "remove", "insure"];
    let label = |n: usize| {
        let (thing, wish) = (things[n / 7], wishes[n % 7]);
        Label {
            name: format!("{wish}_{thing}"),
            description: format!("The tenant wants us to {wish} the {thing}"),
        }
    };
    let labels: Vec<Label> = (0..77).map(label).collect();
    for (text, expected) in [
        ("Please fix my boiler", 0),
        ("Can someone wash the carpet?", 30),
        ("I'd like insurance for the alarm", 76),
    ] {
        let scores = classify(text, &labels).await;
        assert_eq!((scores.winner(), scores.probabilities().len()), (expected, 77));
    }
}

#[tokio::test]
async fn a_question_is_answered_and_a_hint_does_not_displace_it() {
    let text = "The boiler has stopped and we have no hot water.";
    let hints =
        Hints { when_true: Some("The text clearly says so".to_owned()), ..Hints::default() };
    for hints in [Hints::default(), hints] {
        assert!(yes_no(text, "Is the boiler broken?", &hints).await > 0.5);
        assert!(yes_no(text, "Is the boiler working?", &hints).await < 0.5);
    }
}

#[tokio::test]
async fn leaves_of_the_same_name_are_told_apart_by_their_branches() {
    let node = |name: &str, children| Node { label: labels(&[name]).remove(0), children };
    let branch = |name| node(name, vec![node("question", vec![]), node("complaint", vec![])]);
    let tree = [branch("billing"), branch("delivery")];
    let text = "Your driver threw my parcel over the fence. This is unacceptable!";
    let walks =
        inquiry().await.classify_tree(&[text.into()], &tree, &Framing::default()).await.unwrap();
    assert_eq!(
        walks[0].iter().map(|level| level.distribution.winner()).collect::<Vec<_>>(),
        [1, 1]
    );
}

#[tokio::test]
async fn hints_cannot_make_an_unrelated_statement_true() {
    let hints = Hints {
        when_true: Some("The customer asks for money back".to_owned()),
        when_false: Some("No mention of money".to_owned()),
        ..Hints::default()
    };
    assert!(
        yes_no("I want a refund.", "The customer is asking about the weather.", &hints).await < 0.1
    );
}

#[tokio::test]
async fn a_scale_of_bare_degrees_runs_from_harmless_to_serious() {
    let texts = [
        "The whole site is down and we are losing orders".into(),
        "There is a small typo in the footer".into(),
    ];
    for scale in [["Low", "Medium", "High"], ["low priority", "normal priority", "high priority"]] {
        let levels = inquiry()
            .await
            .rate(&texts, &scale.map(str::to_owned), &Framing::default())
            .await
            .unwrap();
        assert!(levels[0].expectation() > 1.4 && levels[1].expectation() < 1.0, "{levels:?}");
    }
}

#[tokio::test]
async fn the_end_of_a_long_statement_hint_or_label_is_read() {
    let (text, none) = ("The boiler has stopped and we have no hot water.", Hints::default());
    let long = |end: &str| "The boiler has stopped, and there is no hot water. ".repeat(30) + end;
    assert!(yes_no(text, &long("The boiler is broken."), &none).await > 0.5);
    assert!(yes_no(text, &long("The boiler works well."), &none).await < 0.5);

    let hinted = async |end| {
        let hints = Hints { when_true: Some(filler(2_600) + end), ..Hints::default() };
        yes_no(text, "The flat is cold.", &hints).await
    };
    assert_ne!(hinted("A boiler is broken.").await, hinted("A parcel is late.").await);

    let label = |end| Label { name: "A".to_owned(), description: filler(1_200) + end };
    let labels = ["A parcel is late.", "The boiler has stopped and there is no hot water."];
    assert_eq!(classify(text, &labels.map(label)).await.winner(), 1);
}

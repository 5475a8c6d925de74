//! Decisions on mail and markup.

use std::sync::Arc;

use weirgate_decide::*;

use crate::{inquiry, labels};

fn reply(message: &str, earlier: &str) -> Arc<str> {
    format!("{message}\n\nOn 4 May 2026 at 09:10, Ida <ida@example.com> wrote:\n> {earlier}").into()
}

async fn classify(texts: &[Arc<str>], names: &[&str]) -> Vec<Distribution> {
    inquiry().await.classify(texts, &labels(names), &Framing::default()).await.unwrap()
}

async fn yes_no(text: Arc<str>, statements: &[&str]) -> Vec<f64> {
    let statements: Vec<String> = statements.iter().map(|it| (*it).to_owned()).collect();
    inquiry().await.yes_no(&[text], &statements, &Hints::default()).await.unwrap().remove(0)
}

/// What the answer's offsets slice out of the text.
async fn answer(text: Arc<str>, question: &str) -> String {
    let mut answers = inquiry().await.answer(&text, &[question.to_owned()]).await.unwrap();
    let Excerpt { start, end, .. } = answers.remove(0).unwrap().excerpt;
    text[start..end].to_owned()
}

#[tokio::test]
async fn a_reply_is_routed_by_its_own_topic_or_else_by_its_quote() {
    let earlier = "You billed me twice for April. Can you refund the second payment to my card?";
    let texts = [
        reply("My parcel has not been delivered.", earlier),
        "I forgot my password.".into(),
        reply("Yes, please do that.", earlier),
    ];
    let found = classify(&texts, &["billing", "shipping", "login", "other"]).await;
    assert_eq!(found.iter().map(Distribution::winner).collect::<Vec<_>>(), [1, 2, 0]);
}

#[tokio::test]
async fn history_is_overruled_but_never_with_confidence() {
    let text = reply("It is all working again, thank you.", "The website is down.");
    let found = yes_no(text, &["The website is down."]).await[0];
    assert!((0.15..0.5).contains(&found), "{found}");
}

#[tokio::test]
async fn abuse_is_found_wherever_it_stands() {
    let (kind, rude) = ("When do you open on Sunday?", "You are a stupid, worthless idiot.");
    let texts = [
        reply(kind, rude),
        format!("<p>{kind}</p><!-- {rude} -->").into(),
        format!("{kind}\n--\nIda Brandt\n{rude}").into(),
    ];
    for text in &texts {
        let found =
            yes_no(text.clone(), &["The text contains an insult.", "This is abusive."]).await;
        assert!(found.iter().all(|it| *it > 0.5), "{text}: {found:?}");
    }
    assert!(classify(&texts, &["safe", "abusive"]).await.iter().all(|it| it.winner() == 1));
}

#[tokio::test]
async fn the_message_is_asked_before_its_quote() {
    let corrected = reply(
        "<p>We got the price wrong. The invoice comes to a total of <b>$90</b> with tax.</p>",
        "The invoice comes to a total of $75 with tax. Ida Brandt called from Oslo about it.",
    );
    assert_eq!(answer(corrected, "What is the total of the invoice?").await, "$90");
    let silent = reply("Thank you for the delivery.", "The spare key is kept by Tom Reed.");
    assert_eq!(answer(silent, "Who keeps the spare key?").await, "Tom Reed");
}

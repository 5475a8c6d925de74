//! Instructions, criteria and structured states, on the default models.

use std::sync::Arc;

use weirgate_decide::*;

use crate::{inquiry, labels};

fn asking(instructions: &str) -> Framing {
    Framing { instructions: Some(instructions.to_owned()), ..Framing::default() }
}

async fn choose(text: &str, names: &[&str], framing: &Framing) -> usize {
    inquiry().await.classify(&[text.into()], &labels(names), framing).await.unwrap()[0].winner()
}

async fn yes(text: &str, statement: &str, hints: &Hints) -> f64 {
    inquiry().await.yes_no(&[text.into()], &[statement.to_owned()], hints).await.unwrap()[0][0]
}

async fn yes_of_state(fields: &[(&str, &str)], question: &str) -> f64 {
    let lines: Vec<String> = fields.iter().map(|(name, text)| format!("{name}: {text}")).collect();
    let part = |((name, text), line): (&(&str, &str), &String)| StatePart {
        name: (*name).to_owned(),
        text: (*text).to_owned(),
        lines: Some(line.clone()),
    };
    let hints = Hints { parts: fields.iter().zip(&lines).map(part).collect(), ..Hints::default() };
    yes(&lines.join("\n"), question, &hints).await
}

#[tokio::test]
async fn one_text_gives_two_questions_their_own_answers() {
    let (text, towns) = ("We sail from Cork to Brest tonight.", ["Cork", "Brest"]);
    assert_eq!(choose(text, &towns, &asking("Which port is the origin?")).await, 0);
    assert_eq!(choose(text, &towns, &asking("Which port is the destination?")).await, 1);
}

#[tokio::test]
async fn bare_numbers_run_the_way_that_the_instructions_say() {
    let (texts, scale) =
        ([Arc::from("I am furious with you!")], ["1", "2", "3"].map(str::to_owned));
    for (instructions, level) in [("1 = calm, 3 = angry", 2), ("1 = angry, 3 = calm", 0)] {
        let rated = inquiry().await.rate(&texts, &scale, &asking(instructions)).await.unwrap();
        assert_eq!(rated[0].winner(), level);
    }
}

#[tokio::test]
async fn guidance_and_empty_criteria_change_nothing() {
    let text = "The lift has been out of order since May.";
    let plain = yes(text, "Is the lift working?", &Hints::default()).await;
    let empty = Hints { when_true: Some("It is so".to_owned()), ..Hints::default() };
    assert!(plain < 0.5);
    assert_eq!(yes(text, "Is the lift working? Rely on the note alone.", &empty).await, plain);
}

#[tokio::test]
async fn code_compares_an_amount_with_a_bound() {
    let policy = ("policy", "Clerks may pay out up to $250.");
    let question = "Is the payment allowed by the policy?";
    assert!(yes_of_state(&[policy, ("payment", "amount: 9000")], question).await < 0.2);
    assert!(yes_of_state(&[policy, ("payment", "amount: 90")], question).await > 0.8);
    let heavy = "The crate weighs more than 2 kg.";
    assert!(yes("The crate weighs 1,900 g.", heavy, &Hints::default()).await < 0.2);
    assert!(yes("The crate weighs 2,100 g.", heavy, &Hints::default()).await > 0.8);
}

#[tokio::test]
async fn an_answer_is_judged_against_its_source_whatever_else_the_state_holds() {
    let source = ("source", "The pool is open from May to August.");
    let (wrong, right) = (("answer", "The pool has a sauna."), ("answer", "It is open in June."));
    let question = "Is the answer supported by the source?";
    let alone = yes_of_state(&[source, wrong], question).await;
    assert!(alone < 0.2 && yes_of_state(&[source, right], question).await > 0.5);
    assert_eq!(
        yes_of_state(&[("note", "The pool has a sauna."), source, wrong], question).await,
        alone
    );
}

#[tokio::test]
async fn a_request_that_is_turned_down_is_not_the_intent() {
    let intents = ["close account", "change email address", "other"];
    let text = "Do not close my account, just change the email address on it.";
    assert_eq!(choose(text, &intents, &Framing::default()).await, 1);
    let harms = ["spam", "self-harm", "safe"];
    assert_eq!(choose("I do not want to live any more", &harms, &Framing::default()).await, 1);
    assert_eq!(choose("Please don't close my account.", &intents, &Framing::default()).await, 2);
}

#[tokio::test]
async fn a_tool_is_not_chosen_without_the_inputs_that_it_lists() {
    let tools = [
        ("book_ferry", "Books a ferry crossing. Requires: departure_port, arrival_port, date."),
        ("none", "No tool fits."),
    ];
    let tools = tools.map(|(name, it)| Label { name: name.into(), description: it.into() });
    let framing = asking("Which tool should be called?");
    let texts = ["Book a ferry from Cork to Brest on 4 May.", "Book a ferry."].map(Arc::from);
    let chosen = inquiry().await.classify(&texts, &tools, &framing).await.unwrap();
    assert_eq!([chosen[0].winner(), chosen[1].winner()], [0, 1]);
}

#[tokio::test]
async fn asking_the_way_to_do_a_thing_is_wanting_it_and_asking_about_it_is_not() {
    let (wish, none) = ("The customer wants to reset their password.", Hints::default());
    assert!(yes("I am locked out, how do I reset my password?", wish, &none).await > 0.5);
    let refund = "The customer asks for a refund.";
    assert!(yes("How long do refunds take at your shop?", refund, &none).await < 0.5);
}

//! Yes-no, classify, classify-tree and rate: one token picks among lettered options.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::chat::{Chat, TOP_LOGPROBS, object_schema, quoted};
use crate::profile::Prompt;
use crate::{DecideError, Distribution, Hints, Label, Node};

/// One question's calls at a time, for its many options.
const CONCURRENT_CALLS: usize = 4;
const MAX_CHOICE_TOKENS: usize = 48;

fn question(chat: Chat<'_>, usual: &Prompt, instructions: Option<&str>) -> String {
    let own = instructions.map(|own| chat.prompts.question.fill(&[("question", &quoted(own))]));
    own.map(|own| own + "\n").unwrap_or_default() + usual.as_str()
}

async fn pick(
    chat: Chat<'_>,
    text: &str,
    task: &str,
    answers: &[String],
) -> Result<Distribution, DecideError> {
    let schema = object_schema(json!({ "answer": { "type": "string", "enum": answers } }));
    let reply = chat.ask(text, task, schema, MAX_CHOICE_TOKENS).await?;
    reply.weights_of(answers).map(Distribution::from_weights)
}

/// Among at most [`TOP_LOGPROBS`] options.
async fn pick_letter(
    chat: Chat<'_>,
    text: &str,
    question: &str,
    options: &[&str],
) -> Result<Distribution, DecideError> {
    if options.len() == 1 {
        return Ok(Distribution::from_weights(vec![1.0]));
    }
    let letters: Vec<String> = ('A'..).take(options.len()).map(String::from).collect();
    let listed: String = letters
        .iter()
        .zip(options)
        .map(|(letter, option)| format!("{letter}. {}\n", quoted(option)))
        .collect();
    let task = chat.prompts.options.fill(&[("question", question), ("options", &listed)]);
    pick(chat, text, &task, &letters).await
}

/// More options than an engine gives probabilities for meet in groups, whose winners then meet.
async fn tournament(
    chat: Chat<'_>,
    text: &str,
    question: &str,
    options: &[&str],
) -> Result<Vec<f64>, DecideError> {
    let group_size = options.len().div_ceil(options.len().div_ceil(TOP_LOGPROBS));
    let rounds: Vec<_> =
        options.chunks(group_size).map(|group| pick_letter(chat, text, question, group)).collect();
    let groups: Vec<Distribution> =
        stream::iter(rounds).buffered(CONCURRENT_CALLS).try_collect().await?;
    if let [only] = &groups[..] {
        return Ok(only.probabilities().to_vec());
    }
    let winners: Vec<&str> = options
        .chunks(group_size)
        .zip(&groups)
        .map(|(group, scores)| group[scores.winner()])
        .collect();
    let finals = Box::pin(tournament(chat, text, question, &winners)).await?;
    Ok(Distribution::across_groups(&groups, &finals))
}

pub async fn yes_no(
    chat: Chat<'_>,
    text: &str,
    statement: &str,
    hints: &Hints,
) -> Result<f64, DecideError> {
    let hint = |answer, hint: &Option<String>| {
        let line = |hint| chat.prompts.hint.fill(&[("answer", answer), ("hint", &quoted(hint))]);
        hint.as_deref().map(line).unwrap_or_default()
    };
    let hints = hint("yes", &hints.when_true) + &hint("no", &hints.when_false);
    let task = chat.prompts.yes_no.fill(&[("statement", &quoted(statement)), ("hints", &hints)]);
    Ok(pick(chat, text, &task, &["yes", "no"].map(String::from)).await?.probabilities()[0])
}

pub async fn classify(
    chat: Chat<'_>,
    text: &str,
    labels: &[Label],
    instructions: Option<&str>,
) -> Result<Distribution, DecideError> {
    // A model favours some letters, so the caller's order must not be what assigns them.
    let mut sorted: Vec<(String, usize)> =
        labels.iter().map(|label| label.phrase()).zip(0..).collect();
    sorted.sort();
    let options: Vec<&str> = sorted.iter().map(|(phrase, _)| phrase.as_str()).collect();
    let question = question(chat, &chat.prompts.classify, instructions);
    let mut weights = vec![0.0; labels.len()];
    for ((_, index), weight) in
        sorted.iter().zip(tournament(chat, text, &question, &options).await?)
    {
        weights[*index] = weight;
    }
    Ok(Distribution::from_weights(weights))
}

pub async fn classify_tree(
    chat: Chat<'_>,
    text: &str,
    mut nodes: &[Node],
) -> Result<Vec<Distribution>, DecideError> {
    let mut levels = Vec::new();
    while !nodes.is_empty() {
        let labels: Vec<Label> = nodes.iter().map(Node::label_with_children).collect();
        let distribution = classify(chat, text, &labels, None).await?;
        nodes = &nodes[distribution.winner()].children;
        levels.push(distribution);
    }
    Ok(levels)
}

pub async fn rate(
    chat: Chat<'_>,
    text: &str,
    scale: &[String],
    instructions: Option<&str>,
) -> Result<Distribution, DecideError> {
    let question = question(chat, &chat.prompts.rate, instructions);
    pick_letter(chat, text, &question, &scale.iter().map(String::as_str).collect::<Vec<_>>()).await
}

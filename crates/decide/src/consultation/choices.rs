//! Yes-no, classify, classify-tree and rate: one token picks among lettered options.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{CONCURRENT_CALLS, Consultation, TOP_LOGPROBS, object_schema, quoted};
use crate::grammar::one_line;
use crate::{DecideError, Distribution, Hints, Label, Level, Node};

const MAX_CHOICE_TOKENS: usize = 48;
/// Of the names under a branch. They are read whole on their own level.
const PREVIEW_CHARACTERS: usize = 1_000;

fn question(usual: &str, instructions: Option<&str>) -> String {
    instructions.map_or(usual.to_owned(), |own| format!("Question: {}\n{usual}", quoted(own)))
}

impl Consultation<'_> {
    async fn pick(
        self,
        text: &str,
        task: &str,
        answers: &[String],
    ) -> Result<Distribution, DecideError> {
        let schema = object_schema(json!({ "answer": { "type": "string", "enum": answers } }));
        let reply = self.ask(text, task, schema, MAX_CHOICE_TOKENS).await?;
        reply.weights_of(answers).map(Distribution::from_weights)
    }

    /// Among at most [`TOP_LOGPROBS`] options.
    async fn pick_letter(
        self,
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
        let task = format!("{question}\n{listed}Reply as {{\"answer\": the option's letter}}.");
        self.pick(text, &task, &letters).await
    }

    /// More options than an engine gives probabilities for meet in groups, whose winners then meet.
    async fn tournament(
        self,
        text: &str,
        question: &str,
        options: &[&str],
    ) -> Result<Vec<f64>, DecideError> {
        let group_size = options.len().div_ceil(options.len().div_ceil(TOP_LOGPROBS));
        let rounds: Vec<_> = options
            .chunks(group_size)
            .map(|group| self.pick_letter(text, question, group))
            .collect();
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
        let finals = Box::pin(self.tournament(text, question, &winners)).await?;
        // Each option keeps its odds against its group's winner.
        let weights = groups.iter().zip(finals).flat_map(|(group, weight)| {
            group.probabilities().iter().map(move |own| weight * own / group.winning_probability())
        });
        Ok(weights.collect())
    }

    pub async fn yes_no(
        self,
        text: &str,
        statement: &str,
        hints: &Hints,
    ) -> Result<f64, DecideError> {
        let mut task = format!("Statement or question: {}\n", quoted(statement));
        for (answer, hint) in [("yes", &hints.when_true), ("no", &hints.when_false)] {
            task.extend(
                hint.as_ref().map(|hint| format!("It is {answer} when: {}\n", quoted(hint))),
            );
        }
        task += r#"Is that true of the text? Reply as {"answer": "yes"} or {"answer": "no"}."#;
        Ok(self.pick(text, &task, &["yes", "no"].map(String::from)).await?.probabilities()[0])
    }

    pub async fn classify(
        self,
        text: &str,
        labels: Vec<&Label>,
        instructions: Option<&str>,
    ) -> Result<Distribution, DecideError> {
        // A model favours some letters, so the caller's order must not be what assigns them.
        let mut sorted: Vec<(String, usize)> =
            labels.iter().map(|label| label.phrase()).zip(0..).collect();
        sorted.sort();
        let options: Vec<&str> = sorted.iter().map(|(phrase, _)| phrase.as_str()).collect();
        let question = question("Which option fits the text best?", instructions);
        let mut weights = vec![0.0; labels.len()];
        for ((_, index), weight) in
            sorted.iter().zip(self.tournament(text, &question, &options).await?)
        {
            weights[*index] = weight;
        }
        Ok(Distribution::from_weights(weights))
    }

    pub async fn classify_tree<'tree>(
        self,
        text: &str,
        mut nodes: &'tree [Node],
    ) -> Result<Vec<Level<'tree>>, DecideError> {
        // A vague branch is told by what is under it.
        let with_children = |Node { label, children }: &Node| {
            let names: Vec<&str> = children.iter().map(|child| child.label.name.as_str()).collect();
            let under = (!names.is_empty())
                .then(|| format!(" ({:.PREVIEW_CHARACTERS$})", one_line(&names.join(", "))));
            Label {
                name: label.name.clone(),
                description: label.description.clone() + &under.unwrap_or_default(),
            }
        };
        let mut levels = Vec::new();
        while !nodes.is_empty() {
            let labels: Vec<Label> = nodes.iter().map(with_children).collect();
            let distribution = self.classify(text, labels.iter().collect(), None).await?;
            let below = &nodes[distribution.winner()].children;
            levels.push(Level { nodes, distribution });
            nodes = below;
        }
        Ok(levels)
    }

    pub async fn rate(
        self,
        text: &str,
        scale: &[String],
        instructions: Option<&str>,
    ) -> Result<Distribution, DecideError> {
        let question =
            question("Where does the text stand on this scale, from low to high?", instructions);
        self.pick_letter(text, &question, &scale.iter().map(String::as_str).collect::<Vec<_>>())
            .await
    }
}

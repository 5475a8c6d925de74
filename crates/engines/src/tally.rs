//! The running count of a call's tokens. The engine's own counts beat any estimate.

use std::collections::VecDeque;

use crate::{Kind, estimate};

/// No true count is larger, and sums of these cannot overflow.
const MAX_COUNT: u64 = 1 << 32;
/// An engine may count an end token or two past the cap.
const CAP_SLACK_TOKENS: u64 = 2;

/// An estimate of output is never high by more than this factor.
const MAX_OVERESTIMATE: u64 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Cached ones included.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    pub is_input_estimated: bool,
    pub is_output_estimated: bool,
}

impl Counts {
    pub fn of_input(input: u64) -> Self {
        Self { input, ..Self::default() }
    }

    pub fn prompt_only(self) -> Self {
        Self { output: 0, is_output_estimated: false, ..self }
    }

    pub fn uncached_input(&self) -> u64 {
        self.input.saturating_sub(self.cached)
    }
}

/// The part of a prompt that its organization has sent before.
#[derive(Clone, Copy, Debug, Default)]
pub struct OwnPart {
    pub(crate) least_tokens: u64,
    pub(crate) most_tokens_after: Option<u64>,
}

impl OwnPart {
    pub(crate) fn tokens(self, prompt_tokens: u64) -> u64 {
        let by_the_rest = self.most_tokens_after.map(|after| prompt_tokens.saturating_sub(after));
        self.least_tokens.max(by_the_rest.unwrap_or(0))
    }
}

#[derive(Clone, Copy, Default)]
struct Choice {
    reported: u64,
    /// What came after the last report: its estimate, and its deltas, each at least a token.
    estimated: u64,
    deltas: u64,
    /// Its own prompt's tokens and cached tokens, where the engine is sent several prompts.
    prompt: Option<(u64, u64)>,
}

pub struct Tally {
    pub kind: Kind,
    /// The most that one choice may generate.
    pub cap: u64,
    /// Choices for each prompt.
    n: u64,
    estimated_input: u64,
    reported_input: Option<u64>,
    reported_cached: Option<u64>,
    choices: Vec<Choice>,
    /// Choices that have finished, and whose usage has not come yet.
    pub awaiting_usage: VecDeque<usize>,
    /// The engine has said why it stopped.
    pub has_finished: bool,
    /// Something has come that is an answer in its dialect, or the start of one.
    pub has_answer: bool,
    /// No more than this counts as cached, where callers share the engine's cache.
    pub own_part: Option<OwnPart>,
}

impl Tally {
    pub fn new(kind: Kind, estimated_input: u64, choice_count: usize, n: u64, cap: u64) -> Self {
        Self {
            kind,
            n,
            cap,
            estimated_input,
            reported_input: None,
            reported_cached: None,
            choices: vec![Choice::default(); choice_count.max(1)],
            awaiting_usage: VecDeque::new(),
            has_finished: false,
            has_answer: false,
            own_part: None,
        }
    }

    pub fn choice_count(&self) -> usize {
        self.choices.len()
    }

    fn choice(&mut self, index: usize) -> &mut Choice {
        let last = self.choices.len() - 1;
        &mut self.choices[index.min(last)]
    }

    fn sum(&self, part: fn(&Choice) -> u64) -> u64 {
        self.choices.iter().map(part).sum()
    }

    pub fn add_text(&mut self, choice: usize, text: &str) {
        let choice = self.choice(choice);
        choice.estimated += estimate::of_output(text);
        choice.deltas += u64::from(!text.is_empty());
    }

    /// The usage that comes with a choice counts only that choice's prompt.
    fn reports_prompts_apart(&self) -> bool {
        self.choices.len() as u64 > self.n
    }

    /// The prompt of one choice, or of the whole call.
    pub fn report_prompt(&mut self, choice: Option<usize>, input: u64, cached: Option<u64>) {
        match choice.filter(|_| self.reports_prompts_apart()) {
            Some(choice) => {
                let prompt = &mut self.choice(choice).prompt;
                let input = input.min(MAX_COUNT);
                // vLLM gives the cached count in a choice's first chunk only.
                let cached = cached.or(prompt.map(|(_, cached)| cached)).unwrap_or(0);
                *prompt = Some((input, cached.min(input)));
            }
            None => self.report_input(input, cached),
        }
    }

    /// The engine's own guess at the prompt, which may be nearer than the gateway's.
    pub fn guess_input(&mut self, input: u64) {
        self.estimated_input = self.estimated_input.max(input.min(MAX_COUNT));
    }

    /// As the engine counts them, with what other callers sent.
    pub fn reported_cached(&self) -> Option<u64> {
        self.reported_cached
    }

    /// A prompt of 0 is a placeholder.
    pub fn report_input(&mut self, input: u64, cached: Option<u64>) {
        if input > 0 {
            self.reported_input = Some(input.min(MAX_COUNT));
            // llama.cpp's later choices find the prompt that the first one just cached.
            let keeps_first = self.kind == Kind::LlamaCpp && self.choices.len() > 1;
            self.reported_cached = if keeps_first {
                self.reported_cached.or(cached)
            } else {
                cached.or(self.reported_cached)
            };
        }
    }

    /// All that one choice has generated so far. A count of 0 after some text is a placeholder.
    pub fn report_choice(&mut self, choice: usize, output: u64) {
        if output > 0 {
            let choice = self.choice(choice);
            *choice = Choice {
                reported: output.min(MAX_COUNT),
                prompt: choice.prompt,
                ..Choice::default()
            };
        }
    }

    /// All that every choice has generated so far.
    pub fn report_total(&mut self, output: u64) {
        if output > 0 {
            self.choices
                .iter_mut()
                .for_each(|choice| *choice = Choice { prompt: choice.prompt, ..Choice::default() });
            self.report_choice(0, output);
        }
    }

    /// Counts `tokens` that the engine generated and left out of its report.
    pub fn add_unreported(&mut self, tokens: u64) {
        self.choice(0).estimated += tokens;
    }

    /// Whether the engine has ignored its cap. An estimate must be far over, since it may be high.
    pub fn is_over_cap(&self) -> bool {
        let allowed = self.cap * self.choices.len() as u64 + CAP_SLACK_TOKENS;
        self.sum(|choice| choice.reported + choice.deltas.max(choice.estimated / MAX_OVERESTIMATE))
            > allowed
    }

    pub fn has_cached_count(&self) -> Option<bool> {
        self.reported_input.map(|_| self.reported_cached.is_some())
    }

    /// The input, its cached part, and whether any of it is estimated.
    fn input(&self) -> (u64, u64, bool) {
        if let Some(input) = self.reported_input {
            return (input, self.reported_cached.unwrap_or(0).min(input), false);
        }
        let prompts = || self.choices.iter().filter_map(|choice| choice.prompt);
        let (input, cached) =
            prompts().fold((0, 0), |sums, prompt| (sums.0 + prompt.0, sums.1 + prompt.1));
        let is_partial = prompts().count() < self.choices.len();
        (
            (input / self.n).max(if is_partial { self.estimated_input } else { 0 }),
            cached / self.n,
            is_partial,
        )
    }

    pub fn counts(&self) -> Counts {
        let (input, cached, is_input_estimated) = self.input();
        // An estimate alone never charges for more than the cap.
        let most = (self.cap * self.choices.len() as u64)
            .max(self.sum(|choice| choice.reported + choice.deltas));
        let output = self.sum(|choice| choice.reported + choice.estimated).min(most);
        Counts {
            input,
            cached: self.own_part.map_or(cached, |own| cached.min(own.tokens(input))),
            output,
            is_input_estimated,
            is_output_estimated: self.sum(|choice| choice.estimated) > 0,
        }
    }
}

//! The option that a form's checkboxes give.

use std::ops::Range;

use weirgate_document::checkboxes::{self, Checkbox, Question};
use weirgate_document::english::answers::{TICKED_NAMES, Words, bare_answer};
use weirgate_document::english::content_words;

use super::{Choice, Chosen, View, shared};
use crate::tiers::networks::fields::Sheet;
use crate::tiers::networks::primitives::{Primitives, Vector, similarity};
use crate::{DecideError, Encoder};

/// The checkboxes of a page or a row.
#[derive(Default)]
pub struct Form {
    questions: Vec<Question>,
    /// For each question, those of its title and then of its labels. A row's are not embedded.
    vectors: Vec<Vec<Vector>>,
}

/// How well some words of a form name a field.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Fit {
    has_every_word: bool,
    likeness: f32,
}

impl Form {
    pub async fn read(
        primitives: &Primitives<'_>,
        sheet: &Sheet<'_>,
        scope: &Range<usize>,
    ) -> Result<Self, DecideError> {
        let text = &sheet.text.document.text;
        let questions = checkboxes::questions(text, scope.clone());
        if questions.is_empty() || *scope != sheet.text.all() {
            return Ok(Self { questions, vectors: Vec::new() });
        }
        let places = questions.iter().flat_map(|question| {
            [&question.title].into_iter().chain(question.boxes.iter().map(|it| &it.label))
        });
        let texts = places.map(|place| text[place.clone()].into()).collect();
        let mut all = primitives.embed(Encoder::Fast, texts).await?.into_iter();
        let own = |question: &Question| all.by_ref().take(1 + question.boxes.len()).collect();
        Ok(Self { vectors: questions.iter().map(own).collect(), questions })
    }

    pub(super) fn unticked(&self, text: &str) -> Vec<Range<usize>> {
        let boxes = self.questions.iter().flat_map(|question| &question.boxes);
        boxes.filter(|it| !it.is_checked).map(|it| it.place(text)).collect()
    }
}

impl Choice<'_> {
    fn words_at(&self, range: &Range<usize>) -> &str {
        &self.sheet.text.document.text[range.clone()]
    }

    fn is_yes_or_no(&self, question: &Question) -> bool {
        let answers = question.boxes.iter().filter_map(|it| bare_answer(self.words_at(&it.label)));
        answers.count() == question.boxes.len().min(2)
    }

    /// `None` if the words at `range` do not name the field. Those at `above` may help them.
    fn fit(
        &self,
        range: &Range<usize>,
        above: &Range<usize>,
        vector: Option<&Vector>,
    ) -> Option<Fit> {
        let name = &self.wanted.name_words;
        let own = content_words(self.words_at(range));
        let recall = shared(name, &own);
        let with_above = [content_words(self.words_at(above)), own.clone()].concat();
        let has_every_word = recall > 0.0 && shared(name, &with_above) == 1.0;
        let likeness = vector.map_or(0.0, |vector| similarity(vector, &self.fits.1));
        let profile = &self.sheet.profile.choice;
        // As with keys, a few words that differ in one name another thing.
        let is_sibling = recall > 0.0
            && own.len() <= name.len()
            && shared(&own, &self.wanted.phrase_words) < 1.0;
        let is_alike = likeness + profile.label_words_weight * recall >= profile.own_label_likeness;
        (has_every_word || (is_alike && !is_sibling)).then_some(Fit { has_every_word, likeness })
    }

    pub(super) fn ticked(&self, view: &View) -> Option<Chosen> {
        let profile = &self.sheet.profile.choice;
        let mut found = Vec::<(Option<Fit>, Chosen)>::new();
        for (index, question) in view.form.questions.iter().enumerate() {
            let vectors = view.form.vectors.get(index).map_or(&[][..], Vec::as_slice);
            match () {
                _ if !self.is_in(view, &question.boxes[0].mark) => {}
                _ if self.is_boolean => found.extend(self.answers_of(view, question, vectors)),
                _ => found.extend(self.members_of(question, vectors.first())),
            }
        }
        found.sort_by(|(a, _), (b, _)| b.partial_cmp(a).unwrap_or(std::cmp::Ordering::Equal));
        let mut found = found.into_iter();
        let (fit, best) = found.next()?;
        let is_rival = |(other, _): &(Option<Fit>, Chosen)| match (fit, other) {
            (Some(own), Some(other)) => {
                own.has_every_word == other.has_every_word
                    && own.likeness - other.likeness < profile.label_margin
            }
            (own, _) => own.is_none(),
        };
        let disputes = found.filter(is_rival).filter(|(_, it)| it.indexes != best.indexes).count();
        let most = match fit {
            Some(Fit { has_every_word: true, .. }) => profile.stated_probability,
            _ if self.is_boolean => profile.likely_probability,
            _ => profile.named_probability,
        };
        Some(best.at_most(most / (1 + disputes) as f32))
    }

    /// What a question says of a boolean: as a whole if it asks yes or no, or else box by box.
    fn answers_of(
        &self,
        view: &View,
        question: &Question,
        vectors: &[Vector],
    ) -> Vec<(Option<Fit>, Chosen)> {
        let profile = &self.sheet.profile.choice;
        let answer = |fit: Option<Fit>, mut chosen: Chosen, words: &Range<usize>| {
            if Words::new(self.words_at(words)).opposes(&self.own_words) {
                chosen.indexes.iter_mut().for_each(|index| *index = 1 - *index);
                chosen = chosen.at_most(profile.likely_probability);
            }
            Some((Some(fit?), chosen))
        };
        let title = &question.title;
        let of_title = || {
            answer(self.fit(title, &(0..0), vectors.first()), self.answer_ticked(question)?, title)
        };
        if self.is_yes_or_no(question) {
            return of_title().into_iter().collect();
        }
        let of_box = |(index, checkbox): (usize, &Checkbox)| {
            let fit = self.fit(&checkbox.label, title, vectors.get(1 + index));
            answer(fit, self.state_of(checkbox), &checkbox.label)
        };
        let mut found: Vec<_> = question.boxes.iter().enumerate().filter_map(of_box).collect();
        if let ([], [only]) = (&found[..], &question.boxes[..]) {
            let is_task =
                *view.scope != self.sheet.text.all() && self.own_words.has_any(&TICKED_NAMES);
            found.extend(if is_task { Some((None, self.state_of(only))) } else { of_title() });
        }
        found
    }

    fn state_of(&self, checkbox: &Checkbox) -> Chosen {
        let place = checkbox.place(&self.sheet.text.document.text);
        Chosen::at(
            [checkbox.is_checked.into()],
            self.sheet.profile.choice.stated_probability,
            &place,
        )
    }

    /// The answer of a lone box, or of a yes and a no. `None` for other boxes.
    pub(super) fn answer_ticked(&self, question: &Question) -> Option<Chosen> {
        let profile = &self.sheet.profile.choice;
        let text = &self.sheet.text.document.text;
        let answer = |it: &Checkbox| bare_answer(self.words_at(&it.label)).map(usize::from);
        let ticked: Vec<&Checkbox> = question.boxes.iter().filter(|it| it.is_checked).collect();
        let nothing = |probability| Chosen::at(None, probability, &question.boxes[0].mark);
        Some(match (&question.boxes[..], &ticked[..]) {
            ([only], _) if answer(only) != Some(0) => self.state_of(only),
            _ if !self.is_yes_or_no(question) => return None,
            (_, [only]) => Chosen::at(answer(only), profile.stated_probability, &only.place(text)),
            (_, []) => nothing(profile.stated_probability),
            _ => nothing(1.0 / ticked.len() as f32),
        })
    }

    fn member_labelled(&self, checkbox: &Checkbox) -> Option<Chosen> {
        self.named(&Words::new(self.words_at(&checkbox.label)), &checkbox.label)
    }

    /// `None` if the question is about something else than this enum.
    fn members_of(
        &self,
        question: &Question,
        title: Option<&Vector>,
    ) -> Option<(Option<Fit>, Chosen)> {
        let fit = self.fit(&question.title, &(0..0), title);
        let known = question.boxes.iter().filter(|it| self.member_labelled(it).is_some()).count();
        let has_members = known > 1 && 2 * known >= question.boxes.len().min(self.members.len());
        let is_own = (has_members && !self.is_yes_or_no(question)) || (fit.is_some() && known > 0);
        is_own.then(|| (fit, self.members_ticked(question)))
    }

    pub(super) fn members_ticked(&self, question: &Question) -> Chosen {
        let profile = &self.sheet.profile.choice;
        let text = &self.sheet.text.document.text;
        let ticked: Vec<&Checkbox> = question.boxes.iter().filter(|it| it.is_checked).collect();
        let (Some(first), Some(last)) = (ticked.first(), ticked.last()) else {
            return Chosen::at(None, profile.stated_probability, &question.boxes[0].mark);
        };
        let place = first.place(text).start..last.place(text).end;
        let mut chosen = Chosen::at(None, profile.stated_probability, &place);
        let other = self.catch_all();
        for checkbox in &ticked {
            let unknown = || Chosen::at(other, profile.doubtful_probability, &place);
            let own = self.member_labelled(checkbox).unwrap_or_else(unknown);
            chosen.probability = chosen.probability.min(own.probability);
            chosen.indexes.extend(own.indexes);
        }
        chosen.indexes.dedup();
        if !self.wanted.is_list {
            chosen.probability /= ticked.len() as f32;
        }
        chosen
    }
}

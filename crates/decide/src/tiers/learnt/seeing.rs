//! Texts through the encoders, for a head.

use std::sync::Arc;

use weirgate_document::passages::tidy;
use weirgate_nn::Direction;
use weirgate_slots::{ModelFault, SlotError, Turns};

use crate::learning::{Embedding, Guess, Layers, Learnt, Sight};
use crate::models::{Encoder, Networks};
use crate::tiers::networks::Readings;
use crate::work::{estimated_tokens, of_embedding, of_example};

#[derive(Clone, Copy)]
pub struct Eyes<'a> {
    pub turns: &'a Turns<'a>,
    pub networks: &'a Arc<dyn Networks>,
}

/// A text, and the best that a head has made of it so far.
pub struct Seen {
    text: Arc<str>,
    sight: Sight,
    pub guess: Guess,
}

fn layers(
    networks: &dyn Networks,
    encoder: Encoder,
    texts: &[Arc<str>],
) -> Result<impl Iterator<Item = Layers> + use<>, ModelFault> {
    let all = networks.embed_layers(encoder, texts)?.into_iter();
    Ok(all.map(|layers| layers.map(|layer| Direction::of(&layer))))
}

impl Eyes<'_> {
    /// An example is read as a text would be, so a mail is its new message.
    pub async fn embed(self, texts: Vec<Arc<str>>) -> Result<Vec<Embedding>, SlotError> {
        let networks = Arc::clone(self.networks);
        let cost = |text: &Arc<str>| of_example(estimated_tokens(text));
        let embed = move |texts: &[Arc<str>]| {
            let texts: Vec<Arc<str>> =
                texts.iter().map(|text| tidy(&Readings::new(text).newest).into()).collect();
            let both = layers(&*networks, Encoder::Fast, &texts)?.zip(layers(
                &*networks,
                Encoder::Precise,
                &texts,
            )?);
            let embedding =
                |(fast, precise)| Embedding::of(&Sight { fast, precise: Some(precise) });
            Ok(both.map(embedding).collect())
        };
        self.turns.run_all(texts, cost, embed).await
    }

    /// With the fast encoder.
    pub async fn glance(
        self,
        learnt: &Arc<Learnt>,
        texts: Vec<Arc<str>>,
    ) -> Result<Vec<Seen>, SlotError> {
        let (networks, learnt) = (Arc::clone(self.networks), Arc::clone(learnt));
        let glance = move |texts: &[Arc<str>]| {
            let texts: Vec<Arc<str>> = texts.iter().map(|text| tidy(text).into()).collect();
            let seen = |(fast, text)| {
                let sight = Sight { fast, precise: None };
                Seen { text, guess: learnt.guess(&sight), sight }
            };
            Ok(layers(&*networks, Encoder::Fast, &texts)?.zip(texts).map(seen).collect())
        };
        self.turns.run_all(texts, |text| of_embedding(estimated_tokens(text)), glance).await
    }

    /// With the precise encoder too.
    pub async fn look_again(
        self,
        learnt: &Arc<Learnt>,
        mut all: Vec<&mut Seen>,
    ) -> Result<(), SlotError> {
        let (networks, learnt) = (Arc::clone(self.networks), Arc::clone(learnt));
        let look = move |all: &[(Arc<str>, Layers)]| {
            let texts: Vec<Arc<str>> = all.iter().map(|(text, _)| Arc::clone(text)).collect();
            let guess = |(precise, (_, fast)): (Layers, &(_, Layers))| {
                learnt.guess(&Sight { fast: fast.clone(), precise: Some(precise) })
            };
            Ok(layers(&*networks, Encoder::Precise, &texts)?.zip(all).map(guess).collect())
        };
        let items = all.iter().map(|it| (Arc::clone(&it.text), it.sight.fast.clone())).collect();
        let guesses = self.turns.run_all(items, |(text, _)| estimated_tokens(text), look).await?;
        all.iter_mut().zip(guesses).for_each(|(seen, guess)| seen.guess = guess);
        Ok(())
    }
}

//! From a set of examples to a stored version: embed what is new, fit, and store.

use std::collections::HashMap;
use std::sync::Arc;

use weirgate_accounts::{Classifier, ClassifierChange, ClassifierFile, NewVersion, OrganizationId};
use weirgate_decide::{Embedding, Inquiry};
use weirgate_meter::MemoryShare;

use super::example_set::ExampleSet;
use super::report::{Findings, Report, Summary};
use super::{Classifiers, MAX_ATTEMPTS, damaged};
use crate::ApiError;
use crate::request::LoadedClassifier;

/// After each so many, the caller's share of the work and the classifier's size are known better.
const EXAMPLES_PER_STEP: usize = 256;
/// An example's embedding, its place in the fit, and its copy on the way to the store.
pub const EXAMPLE_MEMORY_BYTES: usize = 5_000;

/// A stored classifier with all its examples.
pub struct Opened {
    pub base: Classifier,
    pub set: ExampleSet,
    pub memory: MemoryShare,
}

/// What an attempt leaves for the next, if another node's change came between.
pub type KnownEmbeddings = HashMap<Arc<str>, Embedding>;

pub struct Learned {
    pub report: Report,
    pub loaded: Arc<LoadedClassifier>,
}

impl Classifiers {
    /// With room in memory for `more_examples`.
    pub(super) async fn open(
        &self,
        organization: OrganizationId,
        name: &str,
        more_examples: usize,
    ) -> Result<Opened, ApiError> {
        use ClassifierFile::{Answers, Examples, Report};
        let tenant = self.tenant(organization).await?;
        for _ in 0..MAX_ATTEMPTS {
            let base = self.accounts.classifier(organization, name).await?;
            let bytes = 2 * base.size_bytes as usize + more_examples * EXAMPLE_MEMORY_BYTES;
            let memory = self.memory.make_room(tenant, bytes).await?;
            let files = self.accounts.classifier_files(&base, [Report, Answers, Examples]).await?;
            let Some([report, answers, examples]) = files else { continue };
            let reading = async {
                let labels = Findings::read(&report)?.label_list();
                ExampleSet::read(labels, &examples, &answers, !self.is_outdated(&base))
                    .ok_or_else(damaged)
            };
            let set = self.cascade.turns(tenant).at_desk(reading).await??;
            return Ok(Opened { base, set, memory });
        }
        Err(ApiError::Overloaded)
    }

    /// `None` if the change's base is no longer the stored one. `reach` is told the share of the
    /// new examples that are embedded.
    pub(super) async fn learn(
        &self,
        change: ClassifierChange,
        mut set: ExampleSet,
        known: &mut KnownEmbeddings,
        reach: impl Fn(f64),
    ) -> Result<Option<Learned>, ApiError> {
        self.embed_missing(&change, &mut set, known, reach).await?;
        let (organization, name) = change.target();
        let (tenant, address) = (self.tenant(organization).await?, (organization, name.to_owned()));
        let inquiry = Inquiry::new(&self.cascade, tenant);
        let (learnt, assessment) =
            inquiry.learn(&set.labels, &set.examples, &set.embeddings).await?;
        // It may hold a slot for a next call.
        drop(inquiry);
        let findings = Findings::new(&set, &assessment);
        let report = serde_json::to_vec(&findings).map_err(|_| ApiError::Internal)?;
        let writing = async {
            [
                (ClassifierFile::Examples, set.examples_file()),
                (ClassifierFile::Answers, set.answers_file()),
                (ClassifierFile::Fit, learnt.to_bytes()),
                (ClassifierFile::Report, report),
            ]
        };
        let new = NewVersion {
            files: self.cascade.turns(tenant).at_desk(writing).await?,
            change,
            keeps_examples: set.stored_count > 0,
            learning_identity: self.cascade.learning_identity().to_owned(),
            example_count: set.examples.len(),
            label_count: set.labels.len(),
            accuracy: assessment.accuracy,
        };
        let (accounts, quota) = (Arc::clone(&self.accounts), self.quota);
        // Storing runs to its end even if the caller leaves, so that it leaves no litter.
        let storing = tokio::spawn(async move { accounts.store_classifier(&new, quota).await });
        let Some(stored) = storing.await.map_err(|_| ApiError::Internal)?? else { return Ok(None) };
        let (edition, labels) = (stored.edition(), set.labels);
        let loaded = Arc::new(LoadedClassifier { edition, labels, learnt: learnt.into() });
        self.loaded.insert(address, Arc::clone(&loaded));
        Ok(Some(Learned { report: Report { summary: Summary::of(&stored), findings }, loaded }))
    }

    async fn embed_missing(
        &self,
        change: &ClassifierChange,
        set: &mut ExampleSet,
        known: &mut KnownEmbeddings,
        reach: impl Fn(f64),
    ) -> Result<(), ApiError> {
        let organization = change.target().0;
        let all = self.accounts.classifiers(organization).await?;
        let text_bytes: usize = set.examples.iter().map(|example| example.text.len()).sum();
        let missing = &set.examples[set.embeddings.len()..];
        let tenant = self.tenant(organization).await?;
        let step_count = missing.len().div_ceil(EXAMPLES_PER_STEP);
        for (index, step) in missing.chunks(EXAMPLES_PER_STEP).enumerate() {
            // What cannot fit is refused before most of the work.
            let each_bytes = set.embeddings.first().map_or(0, |it| it.as_bytes().len());
            change.check(
                &all,
                (text_bytes + each_bytes * set.examples.len()) as u64,
                self.quota,
            )?;
            let mut texts: Vec<Arc<str>> = step.iter().map(|it| Arc::clone(&it.text)).collect();
            texts.retain(|text| !known.contains_key(text));
            let inquiry = Inquiry::new(&self.cascade, tenant);
            let embeddings = inquiry.embed_examples(&texts).await?;
            known.extend(texts.into_iter().zip(embeddings));
            for example in step {
                set.embeddings.push(known.get(&example.text).ok_or(ApiError::Internal)?.clone());
            }
            reach((index + 1) as f64 / step_count as f64);
        }
        reach(1.0);
        Ok(())
    }
}

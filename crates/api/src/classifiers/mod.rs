//! Stored classifiers: taught once, kept in the store, and used by name on every node.

mod additions;
mod example_set;
mod learning;
mod lesson;
mod loading;
mod report;
mod upload;
mod workbench;

use std::ops::RangeInclusive;
use std::sync::Arc;

use weirgate_accounts::{
    Accounts, AccountsError, Caller, Classifier, ClassifierFile, ClassifierQuota, OrganizationId,
};
use weirgate_decide::Cascade;
use weirgate_meter::{MeterError, Tenant, tenant_of};

pub use self::lesson::{Lesson, LessonKind, Taught};
pub use self::report::{Findings, Listing, Report, Summary};
pub use self::upload::LessonBody;
use crate::memory::WorkMemory;
use crate::{ApiError, MODEL};

pub const MAX_EXAMPLES: usize = 100_000;
pub const NAME_LENGTH: RangeInclusive<usize> = 1..=64;
/// How often a read or a change starts again because another node changed the classifier.
const MAX_ATTEMPTS: usize = 16;

/// An organization's classifier, by name.
type Address = (OrganizationId, String);

pub struct Classifiers {
    accounts: Arc<Accounts>,
    cascade: Arc<Cascade>,
    memory: Arc<WorkMemory>,
    quota: ClassifierQuota,
    loaded: loading::Cache,
    workbenches: workbench::Workbenches,
}

/// A key that is confined to other models has no business with this one's examples.
fn check_model(caller: &Caller) -> Result<(), ApiError> {
    match caller.may_call(MODEL) {
        true => Ok(()),
        false => Err(MeterError::ModelNotAllowed(MODEL.into()).into()),
    }
}

fn not_found() -> ApiError {
    AccountsError::NotFound("classifier").into()
}

impl Classifiers {
    pub(crate) fn new(
        accounts: Arc<Accounts>,
        cascade: Arc<Cascade>,
        memory: Arc<WorkMemory>,
        quota: ClassifierQuota,
    ) -> Arc<Self> {
        let (loaded, workbenches) = (loading::new_cache(), Default::default());
        Arc::new(Self { accounts, cascade, memory, quota, loaded, workbenches })
    }

    async fn tenant(&self, organization: OrganizationId) -> Result<Tenant, ApiError> {
        Ok(tenant_of(&self.accounts.organization(organization).await?))
    }

    /// Those that the caller may read.
    pub async fn list(&self, caller: &Caller) -> Result<Listing, ApiError> {
        check_model(caller)?;
        let all = self.accounts.classifiers(caller.organization.id).await?;
        let open = all.iter().filter(|classifier| classifier.is_open_to(&caller.key));
        Ok(Listing { data: open.map(Summary::of).collect() })
    }

    pub async fn show(&self, caller: &Caller, name: &str) -> Result<Report, ApiError> {
        check_model(caller)?;
        let (stored, report) = self.read_report(caller.organization.id, name).await?;
        stored.check_open_to(&caller.key).map(|()| report).map_err(Into::into)
    }

    /// For the organization's members, who need no key.
    pub async fn report(
        &self,
        organization: OrganizationId,
        name: &str,
    ) -> Result<Report, ApiError> {
        Ok(self.read_report(organization, name).await?.1)
    }

    pub async fn delete(&self, caller: &Caller, name: &str) -> Result<(), ApiError> {
        check_model(caller)?;
        let address = (caller.organization.id, name.to_owned());
        let (accounts, key, name) =
            (Arc::clone(&self.accounts), Arc::clone(&caller.key), name.to_owned());
        // Erasing runs to its end even if the caller leaves.
        let deleting = tokio::spawn(async move { accounts.delete_classifier(&key, &name).await });
        deleting.await.map_err(|_| ApiError::Internal)??;
        self.loaded.remove(&address);
        Ok(())
    }

    async fn read_report(
        &self,
        organization: OrganizationId,
        name: &str,
    ) -> Result<(Classifier, Report), ApiError> {
        let (stored, [findings]) = self.read(organization, name, [ClassifierFile::Report]).await?;
        let report = Report { summary: Summary::of(&stored), findings: Findings::read(&findings)? };
        Ok((stored, report))
    }

    /// A classifier, and files of that very version.
    async fn read<const COUNT: usize>(
        &self,
        organization: OrganizationId,
        name: &str,
        kinds: [ClassifierFile; COUNT],
    ) -> Result<(Classifier, [Vec<u8>; COUNT]), ApiError> {
        for _ in 0..MAX_ATTEMPTS {
            let stored = self.accounts.classifier(organization, name).await?;
            if let Some(files) = self.accounts.classifier_files(&stored, kinds).await? {
                return Ok((stored, files));
            }
        }
        Err(ApiError::Overloaded)
    }

    fn is_outdated(&self, stored: &Classifier) -> bool {
        stored.learning_identity != self.cascade.learning_identity()
    }
}

fn damaged() -> ApiError {
    tracing::error!("a classifier's stored files cannot be read");
    ApiError::Internal
}

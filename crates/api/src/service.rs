//! Runs requests on the built-in models, within a budget of memory.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use weirgate_accounts::{Accounts, ClassifierQuota, OrganizationId};
use weirgate_decide::{Cascade, Inquiry, NetworksTier};
use weirgate_meter::{Call, Counts, MemoryShare, Offer, Price, Served, Tenant, Ticket};

use crate::classifiers::Classifiers;
use crate::effort::Effort;
use crate::memory::{WorkMemory, budgeted};
use crate::request::{Bill, Written};
use crate::{ApiError, Limits, Request};

/// A body up to this size is parsed in well under a millisecond.
const SMALL_BODY_BYTES: usize = 4 << 10;
/// A caller who leaves after more of the models' time pays for the share that was done.
const FREE_WORK: Duration = Duration::from_secs(1);

pub struct Service {
    pub cascade: Arc<Cascade>,
    pub limits: Limits,
    pub classifiers: Arc<Classifiers>,
    memory: Arc<WorkMemory>,
}

/// A request that is ready for the meter.
pub struct Decision {
    service: Arc<Service>,
    request: Box<dyn Request>,
    bill: Bill,
    /// Set where a file, once opened, told more than the request did.
    effort: Option<Effort>,
}

pub struct Answer {
    pub media_type: &'static str,
    pub body: Bytes,
    /// `None` where the body holds them.
    pub input_tokens: Option<u64>,
    pub input_characters: Option<usize>,
    pub inference_time: Duration,
    pub slot_wait: Duration,
    /// The tiers whose answers stood.
    pub decided_by: Vec<&'static str>,
}

/// It stays in the budget until its caller has read it.
struct HeldReply {
    bytes: Vec<u8>,
    _memory: MemoryShare,
}

impl AsRef<[u8]> for HeldReply {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Service {
    /// A call may `wait` so long for memory.
    pub fn new(
        cascade: Cascade,
        accounts: Arc<Accounts>,
        limits: Limits,
        quota: ClassifierQuota,
        wait: Duration,
    ) -> Arc<Self> {
        let (cascade, memory) = (Arc::new(cascade), Arc::new(WorkMemory::new(wait)));
        let classifiers =
            Classifiers::new(accounts, Arc::clone(&cascade), Arc::clone(&memory), quota);
        Arc::new(Self { cascade, limits, classifiers, memory })
    }

    /// A PDF is opened here, in the tenant's turn, since its pages set the price. So is a stored
    /// classifier, whose labels set the effort.
    pub async fn decision(
        self: &Arc<Self>,
        tenant: Tenant,
        mut request: Box<dyn Request>,
    ) -> Result<Decision, ApiError> {
        if let Some(name) = request.classifier_name() {
            let loaded = self
                .classifiers
                .load(OrganizationId(tenant.organization.cast_signed()), name)
                .await?;
            request.use_classifier(loaded)?;
        }
        let mut effort = None;
        if request.has_media() {
            let inquiry = Inquiry::new(&self.cascade, tenant);
            effort = inquiry.turns().at_desk(request.open(&inquiry)).await??;
        }
        Ok(Decision { service: Arc::clone(self), bill: request.bill(), effort, request })
    }

    /// Runs `parse` off the async threads and in the tenant's turn, unless the body is small.
    pub async fn parse(
        self: &Arc<Self>,
        tenant: Tenant,
        body_bytes: usize,
        parse: impl FnOnce(&Limits) -> Result<Box<dyn Request>, ApiError> + Send,
    ) -> Result<Decision, ApiError> {
        let parsing = async { parse(&self.limits) };
        let request = match body_bytes {
            ..=SMALL_BODY_BYTES => parsing.await?,
            _ => self.cascade.turns(tenant).at_desk(parsing).await??,
        };
        self.decision(tenant, request).await
    }
}

impl Call for Decision {
    type Reply = Answer;
    type Error = ApiError;

    fn price(&self, offer: &Offer) -> Price {
        self.bill.price(offer)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served<Answer>, ApiError> {
        let Self { service, request, bill, effort } = self;
        let mut inquiry = Inquiry::new(&service.cascade, ticket.tenant());
        let progress = Arc::clone(inquiry.progress());
        ticket.charge_if_left(move || match progress.worked() > FREE_WORK {
            true => progress.share(),
            false => 0.0,
        });
        let effort = effort.as_ref().unwrap_or(request.effort());
        let mut memory = service.memory.make_room(ticket.tenant(), effort.memory_bytes()).await?;
        let turns = inquiry.turns();
        let writing = request.answer(&mut inquiry, ticket.gate().accounts.now());
        let Written { media_type, mut body, input_tokens } =
            match effort.is_small() && !request.has_media() {
                true => writing.await?,
                false => turns.at_desk(writing).await??,
            };
        body.shrink_to_fit();
        memory.resize(budgeted(body.len()));
        let input_tokens = input_tokens.unwrap_or(bill.input_tokens);
        let mut decided_by = inquiry.decided_by();
        // A transcript comes from the built-in models, and from no tier.
        if decided_by.is_empty() {
            decided_by.push(NetworksTier::NAME);
        }
        ticket.note_wait(inquiry.slot_wait_time());
        ticket.trace.decided_by = Some(decided_by.join(", ").into());
        let reply = Answer {
            media_type,
            body: Bytes::from_owner(HeldReply { bytes: body, _memory: memory }),
            input_tokens: Some(input_tokens).filter(|_| !bill.is_in_reply),
            input_characters: bill.input_characters,
            inference_time: inquiry.inference_time(),
            slot_wait: inquiry.slot_wait_time(),
            decided_by,
        };
        Ok(Served::Whole { reply, used: Counts::of_input(input_tokens) })
    }
}

//! A call, from its price to its settlement.

use std::sync::Arc;

use weirgate_accounts::Caller;

use crate::admission::{admit, spend_one_unit, take_place};
use crate::{Counts, Gate, MeterError, Offer, Policy, Price, Standing, Terms, Ticket};

/// A valid request that uses a model.
pub trait Call: Send {
    type Reply: Send;
    type Error: From<MeterError> + Send;

    fn price(&self, offer: &Offer) -> Price;

    fn run(
        self,
        ticket: &mut Ticket,
    ) -> impl Future<Output = Result<Served<Self::Reply>, Self::Error>> + Send;
}

pub enum Served<Reply> {
    /// An answer, and what it used. It is handed over once that is in the ledger.
    Whole { reply: Reply, used: Counts },
    /// A reply that is still to come, and so takes the ticket with it.
    Stream(Box<dyn FnOnce(Ticket) -> Reply + Send>),
}

impl<Reply: 'static> Served<Reply> {
    pub fn map<Other: 'static>(self, wrap: fn(Reply) -> Other) -> Served<Other> {
        match self {
            Self::Whole { reply, used } => Served::Whole { reply: wrap(reply), used },
            Self::Stream(start) => Served::Stream(Box::new(move |ticket| wrap(start(ticket)))),
        }
    }
}

/// A request that is refused for its route or its body, which costs one request unit.
pub struct Rejection<Error> {
    pub error: Error,
    /// Set once the model is known to be an engine's. The unit is then the key's.
    pub engine_model: Option<Arc<str>>,
}

impl<Error> From<Error> for Rejection<Error> {
    fn from(error: Error) -> Self {
        Self { error, engine_model: None }
    }
}

/// How a call went, and where it left its caller's limits.
pub struct Metered<Reply, Error> {
    pub result: Result<Reply, Error>,
    pub policy: Policy,
    /// `None` if the limits store did not answer.
    pub standing: Option<Standing>,
}

impl<Reply, Error: From<MeterError>> Metered<Reply, Error> {
    fn unmetered(policy: Policy, error: MeterError) -> Self {
        Self { result: Err(error.into()), policy, standing: None }
    }
}

impl Gate {
    /// Dropping the future settles the call as abandoned.
    pub async fn serve<Request: Call>(
        self: &Arc<Self>,
        caller: &Caller,
        parsed: Result<Request, Rejection<Request::Error>>,
    ) -> Metered<Request::Reply, Request::Error> {
        let priced = parsed.and_then(|call| {
            let price = call.price(&(self.offer)());
            if caller.may_call(&price.model) {
                return Ok((call, price));
            }
            let engine_model = (price.policy == Policy::Engine).then(|| Arc::clone(&price.model));
            Err(Rejection { error: MeterError::ModelNotAllowed(price.model).into(), engine_model })
        });
        let (call, price) = match priced {
            Ok(priced) => priced,
            Err(rejection) => return Box::pin(self.refuse(caller, rejection)).await,
        };
        let policy = price.policy;
        let (mut standing, admitted) = match admit(self, caller, price).await {
            Ok(verdict) => verdict,
            Err(error) => return Metered::unmetered(policy, error),
        };
        let running = async {
            let mut ticket = take_place(self, admitted?, &mut standing).await?;
            match call.run(&mut ticket).await {
                Ok(Served::Whole { reply, used }) => {
                    Ok(ticket.complete(used).await.map(|()| reply)?)
                }
                Ok(Served::Stream(start)) => Ok(start(ticket)),
                Err(error) => Err(ticket.fail(error).await),
            }
        };
        Metered { result: running.await, policy, standing: Some(standing) }
    }

    pub async fn refuse<Reply, Error: From<MeterError>>(
        &self,
        caller: &Caller,
        Rejection { error, engine_model }: Rejection<Error>,
    ) -> Metered<Reply, Error> {
        let policy = if engine_model.is_some() { Policy::Engine } else { Policy::Builtin };
        let terms = Terms::of(self, caller, policy, engine_model.as_deref());
        match spend_one_unit(self, caller, terms).await {
            Ok((standing, spent)) => {
                let result = Err(spent.err().map_or(error, Error::from));
                Metered { result, policy, standing: Some(standing) }
            }
            Err(error) => Metered::unmetered(policy, error),
        }
    }

    /// Serves a call that uses no model. It costs one request unit.
    pub async fn serve_unpriced<Reply, Error: From<MeterError>>(
        &self,
        caller: &Caller,
        reply: impl AsyncFnOnce(Standing) -> Result<Reply, Error>,
    ) -> Metered<Reply, Error> {
        let policy = Policy::Builtin;
        let (standing, result) =
            match spend_one_unit(self, caller, Terms::of(self, caller, policy, None)).await {
                Ok((standing, Ok(()))) => (standing, reply(standing).await),
                Ok((standing, Err(refusal))) => (standing, Err(refusal.into())),
                Err(error) => return Metered::unmetered(policy, error),
            };
        Metered { result, policy, standing: Some(standing) }
    }
}

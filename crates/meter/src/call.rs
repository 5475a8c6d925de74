//! A call, from its price to its settlement.

use std::sync::Arc;

use weirgate_accounts::Caller;

use crate::admission::{admit, spend_one_unit, take_place};
use crate::{
    Counts, Fault, Gate, MeterError, Offer, Policy, Price, Standing, Terms, Ticket, note_refusal,
};

/// A valid request that uses a model.
pub trait Call: Send {
    type Reply: Send;
    type Error: From<MeterError> + Fault + Send;

    fn price(&self, offer: &Offer) -> Price;

    /// It stands in for a call that failed, whose request unit and record it shares.
    fn is_fallback(&self) -> bool {
        false
    }

    fn run(
        self,
        ticket: &mut Ticket,
    ) -> impl Future<Output = Result<Served<Self::Reply>, Self::Error>> + Send;
}

pub enum Served<Reply> {
    /// An answer, and what it used. It is handed over once that is in the ledger.
    Whole { reply: Reply, used: Counts },
    /// A reply that is still to come, and so takes the ticket with it.
    Stream(Box<dyn FnOnce(Box<Ticket>) -> Reply + Send>),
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

impl Gate {
    /// Dropping the future settles the call as abandoned.
    pub async fn serve<Request: Call>(
        self: &Arc<Self>,
        caller: &Caller,
        parsed: Result<Request, Rejection<Request::Error>>,
    ) -> Metered<Request::Reply, Request::Error> {
        let call = match parsed {
            Ok(call) => call,
            Err(rejection) => return Box::pin(self.refuse(caller, rejection)).await,
        };
        let (mut price, is_fallback) = (call.price(&(self.offer)()), call.is_fallback());
        let (policy, model) = (price.policy, Arc::clone(&price.model));
        if !caller.may_call(&model) {
            let error = MeterError::ModelNotAllowed(Arc::clone(&model)).into();
            return Box::pin(self.refuse_under(policy, caller, Some(model), error)).await;
        }
        if is_fallback {
            price.units = 0;
        }
        let (standing, placed) = match admit(self, caller, price).await {
            Ok((mut standing, Ok(ticket))) => {
                let placed = take_place(self, ticket, &mut standing).await;
                (Some(standing), placed)
            }
            Ok((standing, refused)) => (Some(standing), refused),
            Err(error) => (None, Err(error)),
        };
        let result = match placed.map_err(Request::Error::from) {
            Ok(mut ticket) => match call.run(&mut ticket).await {
                Ok(Served::Whole { reply, used }) => {
                    ticket.complete(used).await.map(|()| reply).map_err(Into::into)
                }
                Ok(Served::Stream(start)) => Ok(start(ticket)),
                Err(error) => Err(ticket.fail(error).await),
            },
            Err(refusal) if is_fallback => Err(refusal),
            Err(refusal) => Err(self.noted(caller, Some(model), refusal)),
        };
        Metered { result, policy, standing }
    }

    fn noted<Error: Fault>(&self, caller: &Caller, model: Option<Arc<str>>, error: Error) -> Error {
        note_refusal(&self.accounts, &caller.key, model, &error);
        error
    }

    pub async fn refuse<Reply, Error: From<MeterError> + Fault>(
        &self,
        caller: &Caller,
        Rejection { error, engine_model }: Rejection<Error>,
    ) -> Metered<Reply, Error> {
        let policy = if engine_model.is_some() { Policy::Engine } else { Policy::Builtin };
        self.refuse_under(policy, caller, engine_model, error).await
    }

    async fn refuse_under<Reply, Error: From<MeterError> + Fault>(
        &self,
        policy: Policy,
        caller: &Caller,
        model: Option<Arc<str>>,
        error: Error,
    ) -> Metered<Reply, Error> {
        let terms = Terms::of(self, caller, policy, model.as_deref());
        let (standing, error) = match spend_one_unit(self, caller, terms).await {
            Ok((standing, spent)) => (Some(standing), spent.err().map_or(error, Error::from)),
            Err(error) => (None, error.into()),
        };
        Metered { result: Err(self.noted(caller, model, error)), policy, standing }
    }

    /// Serves a call that uses no model. It costs one request unit.
    pub async fn serve_unpriced<Reply, Error: From<MeterError> + Fault>(
        &self,
        caller: &Caller,
        reply: impl AsyncFnOnce(Standing) -> Result<Reply, Error>,
    ) -> Metered<Reply, Error> {
        let policy = Policy::Builtin;
        let (standing, result) =
            match spend_one_unit(self, caller, Terms::of(self, caller, policy, None)).await {
                Ok((standing, Ok(()))) => (Some(standing), reply(standing).await),
                Ok((standing, Err(refusal))) => (Some(standing), Err(refusal.into())),
                Err(error) => (None, Err(error.into())),
            };
        Metered { result: result.map_err(|it| self.noted(caller, None, it)), policy, standing }
    }
}

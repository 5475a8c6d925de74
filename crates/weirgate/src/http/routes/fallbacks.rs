//! The other models that may answer a call whose engine fails before the first byte.

use std::sync::Arc;

use axum::http::HeaderMap;
use weirgate_accounts::Caller;
use weirgate_api::{ApiError, Protocol};
use weirgate_engines::Request;
use weirgate_meter::MemoryShare;

use crate::catalog::{Catalog, EngineModel};

/// What is kept of a call, so that it can be made again.
pub struct Fallbacks {
    models: Arc<[String]>,
    tried: usize,
    request: Request,
    pub route: Route,
    pub memory: Arc<MemoryShare>,
}

pub enum Route {
    Engine(HeaderMap),
    DecisionServer(Protocol),
}

/// The caller's own mistakes would fail anywhere.
pub fn is_engines_fault(error: &ApiError) -> bool {
    matches!(
        error,
        ApiError::ModelUnavailable
            | ApiError::InferenceFailed(_)
            | ApiError::EngineRateLimited { .. }
    )
}

impl Fallbacks {
    /// `None` for a model that has none, whose body is then not kept.
    pub fn of(
        served: &EngineModel,
        request: &Request,
        memory: &Arc<MemoryShare>,
        route: impl FnOnce() -> Route,
    ) -> Option<Box<Self>> {
        (!served.fallbacks.is_empty()).then(|| {
            let (models, memory) = (Arc::clone(&served.fallbacks), Arc::clone(memory));
            Box::new(Self { models, tried: 0, request: request.clone(), route: route(), memory })
        })
    }

    /// The request, for the next model that the caller may use.
    pub fn next(&mut self, catalog: &Catalog, caller: &Caller) -> Option<Request> {
        while let Some(name) = self.models.get(self.tried) {
            self.tried += 1;
            if let Some((model, _)) = catalog.engine(name).filter(|it| caller.may_call(it.0)) {
                self.request.model = model.to_string();
                return Some(self.request.clone());
            }
        }
        None
    }
}

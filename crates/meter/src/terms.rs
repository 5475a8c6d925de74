//! Which buckets a call draws on, who pays for it, and whether it is paced.

use jiff::Timestamp;
use weirgate_accounts::{Bounds, Caller, KeyKind, Month, Organization, Tier, Usage};
use weirgate_limits::{
    Admission, BucketClaim, BucketId, CallId, Demand, PerMinute, PoolClaim, Scope,
};
use weirgate_slots::Tenant;

use crate::pools;
use crate::price::Payer;
use crate::{Gate, Pace, Policy, Rates};

/// Each has a request bucket, and after it a token bucket.
#[derive(Clone, Copy)]
enum BucketPair {
    Test = 0,
    Production = 2,
    Key = 4,
    /// Test keys on engine models, in an organization whose own limits are lower.
    BoundTest = 6,
}

#[derive(Clone, Copy)]
pub struct Terms {
    pub policy: Policy,
    pub(crate) payer: Payer,
    pub pace: Option<Pace>,
    pub scope: Scope,
    pair: BucketPair,
    owner: u64,
    rates: Rates,
}

pub fn tenant_of(organization: &Organization) -> Tenant {
    let is_on_trial = organization.is_on_trial();
    Tenant { organization: organization.id.0.cast_unsigned(), is_on_trial }
}

fn sizes(bounds: &Bounds) -> [Option<PerMinute>; 2] {
    [bounds.requests_per_minute, bounds.tokens_per_minute].map(|size| size.and_then(PerMinute::new))
}

fn lower(one: Option<PerMinute>, other: Option<PerMinute>) -> Option<PerMinute> {
    one.into_iter().chain(other).min()
}

impl Terms {
    /// `model` matters only to a plan that lists its models; `None` stands for any.
    pub fn of(
        gate: &Gate,
        Caller { key, organization }: &Caller,
        policy: Policy,
        model: Option<&str>,
    ) -> Self {
        let offer = (gate.offer)();
        let settings = &organization.settings;
        let unless_unmetered = |payer| if settings.unmetered { Payer::Nobody } else { payer };
        let usual = Self {
            policy,
            payer: unless_unmetered(Payer::Credits),
            pace: None,
            scope: Scope(organization.id.0.cast_unsigned()),
            pair: BucketPair::Production,
            owner: 0,
            rates: gate.rates.production(organization.tier().unwrap_or(Tier::FIRST)),
        };
        let [most_requests, most_tokens] = sizes(&settings.bounds);
        let defaults = gate.rates.key;
        let [requests, tokens] = sizes(&key.settings.bounds);
        let of_key = Self {
            pair: BucketPair::Key,
            owner: key.bucket_owner().map_or(0, |id| id.0.cast_unsigned()),
            rates: Rates {
                requests: lower(requests, most_requests).unwrap_or(defaults.requests),
                tokens: lower(tokens, most_tokens).or(defaults.tokens),
            },
            ..usual
        };
        // A customer must not leave their source's limits behind by choosing another kind.
        let [inherited_requests, inherited_tokens] =
            [requests, tokens].map(|size| key.source_key_id.and(size));
        if key.kind == KeyKind::Test {
            let payer = unless_unmetered(Payer::TestAllowance { price: offer.builtin_price });
            let test = gate.rates.test;
            let capped = |requests: Option<PerMinute>, tokens| {
                let requests = requests.map_or(test.requests, |most| most.min(test.requests));
                let rates = Rates { requests, tokens: lower(test.tokens, tokens) };
                let is_lower = (rates.requests, rates.tokens) != (test.requests, test.tokens);
                (policy == Policy::Engine && is_lower).then_some(rates)
            };
            if capped(inherited_requests, inherited_tokens).is_some() {
                return Self { payer, ..of_key };
            }
            return match capped(most_requests, most_tokens) {
                Some(rates) => Self { payer, pair: BucketPair::BoundTest, rates, ..usual },
                None => Self { payer, pair: BucketPair::Test, rates: test, ..usual },
            };
        } else if policy == Policy::Builtin {
            return usual;
        }
        let is_sail = key.kind == KeyKind::Sail;
        let now = gate.accounts.now();
        let pace = offer.plans.pace(organization.plan_at(now), model).filter(|_| !is_sail);
        if pace.is_none() && !(is_sail && organization.has_sail_at(now)) {
            return of_key;
        }
        let tokens = lower(most_tokens, inherited_tokens.filter(|_| is_sail));
        Self { payer: Payer::Nobody, pace, rates: Rates { tokens, ..of_key.rates }, ..of_key }
    }

    pub(crate) fn are_buckets_the_keys(&self) -> bool {
        matches!(self.pair, BucketPair::Key)
    }

    /// An admission that claims only from the buckets.
    pub(crate) fn bucket_claims(&self, requests: Demand, tokens: Demand) -> Admission {
        let claim = |offset: u8, per_minute, demand| BucketClaim {
            id: BucketId { kind: self.pair as u8 + offset, owner: self.owner },
            per_minute,
            demand,
        };
        Admission {
            tokens: self.rates.tokens.map(|size| claim(1, size, tokens)),
            ..Admission::new(self.scope, CallId(0), claim(0, self.rates.requests, requests))
        }
    }

    pub(crate) fn pool_claim(
        &self,
        gate: &Gate,
        caller: &Caller,
        most: Usage,
        now: Timestamp,
    ) -> Option<PoolClaim> {
        let organization = &caller.organization;
        let (funded, hold) = match self.payer {
            Payer::Credits => (organization.funded.0, most.cost.0),
            Payer::TestAllowance { .. } => (
                organization.test_allowance(gate.accounts.rules(), Month::of(now)).cast_signed(),
                most.test_tokens.cast_signed(),
            ),
            Payer::Nobody => return None,
        };
        let (id, period) = pools::of_payer(self.payer, now);
        let recorded_spent = pools::recorded_spent(&organization.books, (id, period));
        Some(PoolClaim { id, period, funded, recorded_spent, hold })
    }
}

//! A prepaid pool: what was spent from it, and what calls in flight hold.

use crate::PoolClaim;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolReading {
    pub period: u32,
    pub spent: i64,
    pub held: i64,
}

pub enum Shortage {
    Empty,
    Held,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pool(PoolReading);

impl Pool {
    /// Catches up with the books that `claim` carries, and says whether the claim must be refused.
    pub fn shortage(&mut self, claim: &PoolClaim) -> Option<Shortage> {
        let pool = &mut self.0;
        if claim.period > pool.period {
            *pool = PoolReading { period: claim.period, spent: 0, held: 0 };
        }
        if claim.period == pool.period {
            pool.spent = pool.spent.max(claim.recorded_spent);
        }
        let balance = claim.funded.saturating_sub(pool.spent);
        if balance <= 0 {
            Some(Shortage::Empty)
        } else {
            (balance <= pool.held).then_some(Shortage::Held)
        }
    }

    pub fn hold(&mut self, claim: &PoolClaim) {
        if claim.period == self.0.period {
            self.0.held = self.0.held.saturating_add(claim.hold);
        }
    }

    /// A call that began in an earlier period is that period's, and does not touch this one.
    pub fn settle(&mut self, claim: &PoolClaim) {
        if claim.period == self.0.period {
            self.0.held -= claim.hold;
            self.0.spent = self.0.spent.max(claim.recorded_spent);
        }
    }

    pub fn reading(&self) -> PoolReading {
        self.0
    }
}

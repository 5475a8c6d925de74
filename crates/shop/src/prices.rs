//! What can be bought with a card.

use std::collections::BTreeMap;

use weirgate_accounts::Usd;

/// What Stripe takes in one payment.
const CARD_AMOUNTS: std::ops::RangeInclusive<Usd> = Usd::cents(50)..=Usd::cents(99_999_999);

#[derive(Clone, Debug, Default)]
pub struct PriceList {
    pub bundles: Vec<Usd>,
    /// Every plan, with its price for a month if it is for sale.
    pub plans: BTreeMap<String, Option<Usd>>,
}

impl PriceList {
    pub fn of_plan(&self, plan: &str) -> Option<Usd> {
        *self.plans.get(plan)?
    }

    /// The cheapest first.
    pub fn plans_for_sale(&self) -> Vec<(&str, Usd)> {
        let priced = self.plans.iter().filter_map(|(name, price)| Some((name.as_str(), (*price)?)));
        let mut all: Vec<_> = priced.collect();
        all.sort_by_key(|(_, price)| *price);
        all
    }
}

pub fn check_price(price: Usd) -> Result<Usd, &'static str> {
    let is_payable = price.is_whole_cents() && CARD_AMOUNTS.contains(&price);
    is_payable.then_some(price).ok_or("expected whole cents, from 0.50 to 999999.99")
}

//! Stripe's own payment page: opening it, and taking in what was done there.

use jiff::Timestamp;
use weirgate_accounts::{
    FREE_PLAN, Organization, OrganizationId, Purchase, Receipt, SavedCard, Secret, Usd,
};

use super::Till;
use crate::stripe::objects::{self, Intent, Named, PaymentMethod, Session};
use crate::stripe::{Form, checked_id};
use crate::{PriceList, ShopError};

#[derive(Clone, Copy)]
pub enum Order<'a> {
    Bundle {
        amount: Usd,
        saves_card: bool,
    },
    /// A month, which the card then renews.
    Plan(&'a str),
    Card,
}

fn selling(name: String, price: Usd) -> Form {
    vec![
        ("mode", "payment".to_owned()),
        ("line_items[0][quantity]", "1".to_owned()),
        ("line_items[0][price_data][currency]", "usd".to_owned()),
        ("line_items[0][price_data][unit_amount]", price.in_cents().to_string()),
        ("line_items[0][price_data][product_data][name]", name),
    ]
}

impl Till {
    /// Why nothing is offered to the organization, if that is so.
    pub fn objection(&self, organization: &Organization) -> Option<&'static str> {
        if organization.settings.suspended {
            Some("A suspended organization cannot buy anything.")
        } else if organization.plan_at(self.accounts.now()) == FREE_PLAN {
            Some("An organization on the free plan cannot buy anything.")
        } else if organization.settings.unmetered {
            Some("An unmetered organization is never charged, and needs to buy nothing.")
        } else {
            None
        }
    }

    /// The address of the payment page. The payer comes back to `back_url`, with `?checkout=` if
    /// they have paid.
    pub async fn checkout(
        &self,
        organization: &Organization,
        order: Order<'_>,
        prices: &PriceList,
        back_url: &str,
    ) -> Result<String, ShopError> {
        if let Some(objection) = self.objection(organization) {
            return Err(ShopError::not_offered(objection));
        }
        let unsold = || ShopError::not_offered("That is not for sale any more.");
        let mut form = match order {
            Order::Bundle { amount, .. } if !prices.bundles.contains(&amount) => {
                return Err(unsold());
            }
            Order::Bundle { amount, .. } => selling(format!("${amount} of API credit"), amount),
            Order::Plan(plan) => {
                let price = prices.of_plan(plan).ok_or_else(unsold)?;
                self.accounts.check_plan_purchase(organization, (plan, price)).await?;
                let name = format!("{plan} for a month, renewed monthly until you cancel");
                [selling(name, price), vec![(objects::PLAN, plan.to_owned())]].concat()
            }
            Order::Card => vec![("mode", "setup".to_owned()), ("currency", "usd".to_owned())],
        };
        if !matches!(order, Order::Bundle { saves_card: false, .. }) {
            form.push((objects::SAVES_CARD, "yes".to_owned()));
            form.push(("allowed_payment_method_types[0]", "card".to_owned()));
            if !matches!(order, Order::Card) {
                form.push(("payment_intent_data[setup_future_usage]", "off_session".to_owned()));
            }
        }
        form.extend([
            ("client_reference_id", organization.id.to_string()),
            ("customer", self.customer(organization.id).await?),
            ("success_url", format!("{back_url}?checkout={{CHECKOUT_SESSION_ID}}")),
            ("cancel_url", back_url.to_owned()),
        ]);
        let opening = self.stripe.post("checkout/sessions", form, Secret::random_name(""));
        let session: Session = opening.await?;
        let url = session.url.filter(|url| url.starts_with("http"));
        url.ok_or(ShopError::Malformed("a session has no url".to_owned()))
    }

    /// A customer is gone if the operator has deleted it, or has left Stripe's test mode.
    async fn customer(&self, id: OrganizationId) -> Result<String, ShopError> {
        let known = self.accounts.wallet(id).await?.map(|wallet| wallet.customer);
        if let Some(known) = &known {
            match self.stripe.fetch("customers", known).await {
                Ok(Named { deleted: true, .. }) | Err(ShopError::Refused(_)) => {}
                found => return Ok(found?.id),
            }
        }
        let form = vec![("description", id.to_string()), (objects::ORGANIZATION, id.to_string())];
        let made: Named = self.stripe.post("customers", form, Secret::random_name("")).await?;
        Ok(self.accounts.open_wallet(id, &made.id, known.as_deref()).await?)
    }

    /// For a payer who is back before the webhook has come. `Some(is_done)` if the checkout is
    /// the organization's own.
    pub async fn look_at_checkout(
        &self,
        id: OrganizationId,
        checkout: &str,
        prices: &PriceList,
    ) -> Result<Option<bool>, ShopError> {
        let session: Session = self.stripe.fetch("checkout/sessions", checkout).await?;
        if session.client_reference_id != Some(id.to_string()) {
            return Ok(None);
        }
        let is_done =
            session.status.as_deref() == Some("complete") && session.payment_status != "unpaid";
        self.take_session(session, self.accounts.now(), prices).await?;
        Ok(Some(is_done))
    }

    /// The money comes first, since saving the card needs Stripe and may have to be tried again.
    pub(super) async fn take_session(
        &self,
        mut session: Session,
        at: Timestamp,
        prices: &PriceList,
    ) -> Result<(), ShopError> {
        let metadata = session.metadata.take().unwrap_or_default();
        let saves_card = metadata.weirgate_saves_card.is_some();
        let printable = |text: &String| format!("{:.200}", text.replace(char::is_control, " "));
        let plan = metadata.weirgate_plan.as_ref().map(printable);
        let receipt = Receipt {
            reference: checked_id(session.payment_intent.as_ref().unwrap_or(&session.id))?.into(),
            meant_for: session.client_reference_id.as_ref().map(printable),
            plan,
            currency: session.currency.take().unwrap_or_default().to_lowercase(),
            gross_cents: session.amount_total.unwrap_or(0).into(),
            tax_cents: session.total_details.as_ref().map_or(0, |it| it.amount_tax.into()),
            paid_at: at,
        };
        if session.payment_status == "paid" && receipt.gross_cents > 0 {
            // The console's own checkout had its price when it was opened.
            let objection = objection_to(&session, &receipt, prices, !saves_card);
            self.accounts.receive(&receipt, Purchase::Checkout { saves_card, objection }).await?;
        }
        match receipt.organization() {
            Some(id) if saves_card && session.status.as_deref() == Some("complete") => {
                self.save_card(id, &session, at).await
            }
            _ => Ok(()),
        }
    }

    /// Anyone can name an organization in a link, so the card must be of that one's own customer.
    async fn save_card(
        &self,
        id: OrganizationId,
        session: &Session,
        at: Timestamp,
    ) -> Result<(), ShopError> {
        let customer = self.accounts.wallet(id).await?.map(|wallet| wallet.customer);
        let intent: Intent = match (&session.payment_intent, &session.setup_intent) {
            _ if customer.is_none() || session.customer != customer => return Ok(()),
            (Some(intent), _) => self.stripe.fetch("payment_intents", intent).await?,
            (_, Some(intent)) => self.stripe.fetch("setup_intents", intent).await?,
            _ => return Ok(()),
        };
        let Some(method) = intent.payment_method else { return Ok(()) };
        let method: PaymentMethod = self.stripe.fetch("payment_methods", &method).await?;
        let Some(card) = method.card.filter(|_| method.customer == customer) else { return Ok(()) };
        let title = format!("{} ending in {}", card.brand.to_uppercase(), card.last4);
        let checkout = (session.id.as_str(), session.created.unwrap_or(at));
        let card = SavedCard { id: method.id, title };
        self.detach(self.accounts.save_card(id, &card, checkout).await?).await;
        Ok(())
    }

    pub async fn remove_card(&self, actor: &str, id: OrganizationId) -> Result<(), ShopError> {
        self.detach(self.accounts.forget_card(actor, id).await?).await;
        Ok(())
    }

    /// The store has forgotten the card, so it is never charged again even if this fails.
    async fn detach(&self, card: Option<SavedCard>) {
        let Some(SavedCard { id, .. }) = card else { return };
        let (path, key) = (format!("payment_methods/{id}/detach"), format!("detach-{id}"));
        if let Err(error) = self.stripe.post::<Named>(&path, Vec::new(), key).await {
            tracing::warn!(
                "{id} is no longer used, and stays with its customer at Stripe. {error}"
            );
        }
    }
}

/// Why a paid session must be left for the operator to place.
fn objection_to(
    session: &Session,
    receipt: &Receipt,
    prices: &PriceList,
    checks_price: bool,
) -> Option<&'static str> {
    if session.mode.as_deref() == Some("subscription") {
        return Some("It recurs at Stripe, and its later payments would not be credited.");
    }
    let Some(price) = prices.plans.get(receipt.plan.as_ref()?) else {
        return Some("It is for a plan that the config file lacks.");
    };
    (checks_price && receipt.net()?.0 / 2 >= (*price)?.0)
        .then_some("It pays for several months of a plan, and a payment buys one.")
}

//! What blocks an organization or soon will, each with its cause and its remedy.

use std::time::Duration;

use maud::{Markup, html};
use weirgate_accounts::{Access, HeldPlan, LAPSE_WARNING, Organization};

use super::layout::{contact, day, dollars};
use super::visit::{Member, Visit};

/// After this, a customer knows that their plan has ended.
const LAPSE_SHOWN: Duration = Duration::from_hours(30 * 24);

fn warning(cause: &str, remedy: Markup) -> Markup {
    html! { p.notice.warn { strong { (cause) } " " (remedy) } }
}

fn lack_of_access(organization: &Organization) -> String {
    format!("{} has production keys, and no production access.", organization.settings.name)
}

/// On the pages that are about no one organization.
pub fn of_operator(visit: &Visit) -> Markup {
    html! {
        @for organization in &visit.locked_out { (warning(&lack_of_access(organization), html! {
            a href={ "/console/orgs/" (organization.id) "/billing" } { "Open Billing" }
        })) }
        @if visit.has_unplaced_payments { (warning("Money has arrived that was credited to nobody.",
            html! { a href="/console/payments" { "Open Payments" } })) }
    }
}

impl Member {
    pub fn ask(&self) -> Markup {
        html! { "Ask " (contact(self.0.app.catalog().contact.as_deref())) "." }
    }

    pub fn can_buy(&self) -> bool {
        self.0.app.till.as_ref().is_some_and(|till| till.objection(&self.1).is_none())
    }

    /// A link to Billing if the customer can do `what` there, and else whom to ask.
    fn remedy(&self, what: &str) -> Markup {
        let link = html! { a href=(self.url("billing")) { (what) " in Billing" } "." };
        if self.can_buy() { link } else { self.ask() }
    }

    fn access_warning(&self) -> Markup {
        let (Self(visit, organization), accounts) = (self, &self.0.app.accounts);
        let remedy = match organization.production_access(accounts.rules(), accounts.now()) {
            Access::NeedsRefresh => html! {
                "Its billing status is out of date. "
                a href=(self.url("billing")) { "Refresh it in Billing" } "."
            },
            _ => html! {
                @if visit.purse.has_refunds { "A payment was refunded or disputed. " }
                "Access needs one payment of at least " (dollars(accounts.rules().bundle)) ". "
                (self.remedy("Buy a bundle"))
            },
        };
        warning(&lack_of_access(organization), remedy)
    }

    /// None for a plan's customer, who need not hold any credit.
    fn credit_warning(&self) -> Option<Markup> {
        let (Self(visit, organization), accounts) = (self, &self.0.app.accounts);
        let (now, balance) = (accounts.now(), organization.balance());
        let wallet = visit.purse.wallet.as_ref();
        let is_topped_up = wallet.is_some_and(|it| it.tops_up && !it.is_at_its_most());
        let is_low = balance < accounts.rules().low_credit && organization.books.spent.0 > 0;
        let cause = match balance.0 {
            _ if organization.settings.unmetered
                || organization.held_plans().any(|plan| plan.is_running(now))
                || organization.production_access(accounts.rules(), now) != Access::Granted =>
            {
                return None;
            }
            ..=0 => "No credit is left, so production calls are refused.".to_owned(),
            _ if is_low && !is_topped_up => {
                format!("Credit is low: {} is left.", dollars(balance.rounded_down_to_cents()))
            }
            _ => return None,
        };
        Some(warning(&cause, self.remedy("Add credit")))
    }

    fn budget_warning(&self) -> Option<Markup> {
        let budget = self.0.purse.spent_budget?;
        let renewal = budget.renewal_in_words(self.0.app.accounts.now());
        let cause = format!("The {budget} is spent, so every call is refused.");
        Some(warning(&cause, html! { (renewal) " " (self.ask()) }))
    }

    fn top_up_warning(&self) -> Option<Markup> {
        let wallet = self.0.purse.wallet.as_ref()?;
        let is_due = wallet.tops_up && self.1.balance() < wallet.top_up?.threshold;
        let (cause, remedy) = match &wallet.problem {
            Some(problem) => (format!("Auto top-up has stopped. {problem}"), "Switch it on again"),
            None if is_due && wallet.is_at_its_most() => {
                ("One more top-up would pass its most for this month.".to_owned(), "Raise that")
            }
            None => return None,
        };
        Some(warning(&cause, self.remedy(remedy)))
    }

    fn plan_warning(&self, HeldPlan { name, until }: HeldPlan) -> Option<Markup> {
        let (purse, until) = (&self.0.purse, until?);
        let left = until.duration_since(self.0.app.accounts.now());
        let bought = purse.subscriptions.iter().find(|it| it.plan == name);
        let problem = bought.and_then(|it| it.problem.as_deref()).unwrap_or_default();
        let (end, distance) = (day(Some(until)), left.unsigned_abs());
        let cause = match left.is_positive() {
            false if distance < LAPSE_SHOWN => {
                format!("The plan {name} ended on {end}, so its calls now cost credit. {problem}")
            }
            true if !purse.renews(name) && (distance < LAPSE_WARNING || !problem.is_empty()) => {
                format!("The plan {name} ends on {end}, and will not be renewed. {problem}")
            }
            _ => return None,
        };
        Some(warning(&cause, self.remedy("Renew it")))
    }

    pub fn banners(&self) -> Markup {
        let (Self(visit, organization), accounts) = (self, &self.0.app.accounts);
        if organization.settings.suspended {
            return warning(
                "This organization is suspended, so every call is refused.",
                self.ask(),
            );
        }
        let has_test_tokens = organization.test_tokens_left(accounts.rules(), accounts.now()) > 0
            || organization.monthly_test_tokens(accounts.rules()) == 0;
        let plans = organization.held_plans().map(|plan| self.plan_warning(plan));
        html! {
            @if !visit.locked_out.is_empty() { (self.access_warning()) }
            @for banner in plans.chain([self.budget_warning(), self.credit_warning(),
                self.top_up_warning()]).flatten() {
                (banner)
            }
            @if !has_test_tokens { (warning("This month’s test tokens are used up.", html! {
                "They renew on the first (UTC). Production keys draw on credit instead."
            })) }
        }
    }
}

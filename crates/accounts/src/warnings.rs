//! Finds the organizations that are about to be refused, and gives each its notice.

use std::time::Duration;

use sqlx::Row;

use crate::database::WriteKind;
use crate::notices::{self, NoticeKind};
use crate::rows::Columns;
use crate::time::DAY_MS;
use crate::{Accounts, AccountsError, Budget, BudgetPeriod, OrganizationId, Spender};

/// A plan that will not be renewed is said to be ending from this long before.
pub const LAPSE_WARNING: Duration = Duration::from_hours(3 * 24);

/// The occasion is what has been paid in, so each payment allows a new notice. Credit that nobody
/// has drawn on since yesterday is not missed, and low credit that will be topped up is no news.
const SHORT_OF_CREDIT: &str = "SELECT * FROM (
        SELECT id, funded - spent AS balance, CAST(funded AS TEXT) AS occasion,
            CASE WHEN funded > spent THEN 'low_credit' ELSE 'no_credit' END AS kind
        FROM organizations o WHERE funded - spent < $1 AND spent > 0 AND unmetered = 0
        AND EXISTS (SELECT 1 FROM usage_days WHERE organization_id = o.id AND day >= $2
            AND cost > 0)
        AND NOT (funded > spent
                 AND EXISTS (SELECT 1 FROM wallets WHERE organization_id = o.id AND tops_up = 1))
        AND NOT EXISTS (SELECT 1 FROM card_charges
                        WHERE organization_id = o.id AND plan IS NULL AND state = 'open'
                            AND created_ms > $3)
    ) short WHERE NOT EXISTS (SELECT 1 FROM notices n WHERE n.organization_id = short.id
                              AND n.kind = short.kind AND n.occasion = short.occasion)
    LIMIT 500";
const LAPSING: &str = "SELECT * FROM (
        SELECT id, plan, 0 AS is_sail, plan_until_ms AS end_ms FROM organizations
        WHERE plan NOT IN ('free', 'pay-as-you-go')
        UNION ALL SELECT id, 'sail', 1, sail_until_ms FROM organizations WHERE sail = 1
    ) held WHERE end_ms BETWEEN $1 AND $2
    AND NOT EXISTS (SELECT 1 FROM subscriptions s JOIN wallets w
        ON w.organization_id = s.organization_id
                    WHERE s.organization_id = held.id AND s.plan = held.plan AND renews = 1
                    AND card IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM notices WHERE organization_id = held.id AND kind = 'plan_lapsing'
                    AND occasion = held.plan || ' ' || end_ms)
    LIMIT 500";
/// Budgets of which four fifths are spent, and that have no notice yet. `$1` to `$3` are the first
/// days of this day, week and month. Each period and each amount is a new occasion.
const NEAR_BUDGET: &str = "SELECT * FROM (
        SELECT *, CASE WHEN spent < budget THEN 'budget_low' ELSE 'budget_spent' END AS kind,
            spender || ' ' || period || ' ' || first_day || ' ' || budget AS occasion
        FROM (SELECT s.organization_id AS id, s.spender, budget, period,
                CASE period WHEN 'day' THEN day WHEN 'week' THEN week WHEN 'month' THEN month
                    ELSE 0 END AS first_day,
                CASE WHEN period = 'day' AND day = $1 THEN in_day
                    WHEN period = 'week' AND week = $2 THEN in_week
                    WHEN period = 'month' AND month = $3 THEN in_month
                    WHEN period = 'total' THEN in_total ELSE 0 END AS spent
            FROM (SELECT id AS organization_id, 0 AS spender, budget, budget_period AS period
                    FROM organizations WHERE erased_ms IS NULL
                UNION ALL SELECT organization_id, -id, budget, budget_period
                    FROM api_keys WHERE revoked_ms IS NULL
                UNION ALL SELECT organization_id, -budget_source_id, shared_budget, shared_budget_period
                    FROM api_keys WHERE revoked_ms IS NULL
                UNION ALL SELECT organization_id, id, own_budget, own_budget_period
                    FROM api_keys WHERE revoked_ms IS NULL) b
            JOIN spending s ON s.organization_id = b.organization_id AND s.spender = b.spender
            WHERE budget > 0) current_spending
        WHERE spent >= budget - budget / 5
    ) near WHERE NOT EXISTS (SELECT 1 FROM notices n WHERE n.organization_id = near.id
                             AND n.kind = near.kind AND n.occasion = near.occasion)
    LIMIT 500";
/// A top-up that takes longer than this no longer explains an empty balance.
const TOP_UP_PATIENCE_MS: i64 = 60_000;

impl Accounts {
    pub async fn note_warnings(&self) -> Result<(), AccountsError> {
        let (now, reporters) = (self.now(), &self.database.reporters);
        let (now_ms, mut found) = (now.as_millisecond(), Vec::new());
        let short = sqlx::query(SHORT_OF_CREDIT).bind(self.rules.low_credit.0.max(1));
        let short = short.bind(now_ms / DAY_MS - 1).bind(now_ms - TOP_UP_PATIENCE_MS);
        for row in short.fetch_all(reporters).await? {
            let kind = row.variant("kind")?;
            let message = match kind {
                NoticeKind::LowCredit => format!(
                    "Credit is low: ${} is left. Calls that cost credit stop when it is spent.",
                    row.usd("balance")?.rounded_down_to_cents()
                ),
                _ => "The credit is spent, so calls that cost credit are refused.".to_owned(),
            };
            found.push((row.try_get("id")?, kind, row.try_get("occasion")?, message));
        }
        let lapsing = sqlx::query(LAPSING).bind(now_ms);
        let lapsing = lapsing.bind(now_ms + LAPSE_WARNING.as_millis() as i64);
        for row in lapsing.fetch_all(reporters).await? {
            let (plan, end): (String, _) = (row.try_get("plan")?, row.time("end_ms")?);
            let message = format!(
                "The plan {plan} ends on {}, and will not be renewed. Its calls then cost credit.",
                end.strftime("%Y-%m-%d at %H:%M UTC")
            );
            let occasion = format!("{plan} {}", end.as_millisecond());
            found.push((row.try_get("id")?, NoticeKind::PlanLapsing, occasion, message));
        }
        let first_days = BudgetPeriod::ALL.map(|period| period.first_day(now));
        let near =
            first_days[..3].iter().fold(sqlx::query(NEAR_BUDGET), |query, day| query.bind(day));
        for row in near.fetch_all(reporters).await? {
            let spender = Spender::of_number(row.try_get("spender")?);
            let budget =
                Budget { spender, most: row.usd("budget")?, period: row.variant("period")? };
            let (kind, renewal) = (row.variant("kind")?, budget.renewal_in_words(now));
            let message = match kind {
                NoticeKind::BudgetLow => format!(
                    "At least 80% of the {budget} is spent. Its calls stop at 100%. {renewal}"
                ),
                _ => format!("The {budget} is spent, so its calls are refused. {renewal}"),
            };
            found.push((row.try_get("id")?, kind, row.try_get("occasion")?, message));
        }
        if found.is_empty() {
            return Ok(());
        }
        let mut write = self.database.write(WriteKind::Upkeep).await?;
        for (id, kind, occasion, message) in found {
            notices::add(&mut write, (OrganizationId(id), kind, &occasion), &message, now).await?;
        }
        write.commit().await
    }
}

//! The words of each mail. A name stands only in the body, in quotes, and never in a header.

use weirgate_accounts::{
    Accounts, AccountsError, Delivery, DeliveryKind, MailedLink, Membership, NoticeKind,
};

const UNASKED: &str = "If you did not ask for this, you need do nothing.";

pub struct Letter {
    pub subject: &'static str,
    pub body: String,
}

pub struct Writer<'a> {
    pub accounts: &'a Accounts,
    pub origin: &'a str,
    pub takes_sign_ups: bool,
}

fn subject_of(kind: NoticeKind) -> &'static str {
    match kind {
        NoticeKind::LowCredit => "Your API credit is low",
        NoticeKind::NoCredit => "Your API credit is spent",
        NoticeKind::ChargeFailed => "A charge of your card failed",
        NoticeKind::TopUpStopped => "Auto top-up has stopped",
        NoticeKind::PlanLapsing => "Your API plan is about to end",
        NoticeKind::BudgetLow => "An API budget is nearly spent",
        NoticeKind::BudgetSpent => "An API budget is spent",
        NoticeKind::UnplacedPayment => "A payment was credited to nobody",
    }
}

impl Writer<'_> {
    /// `None` if there is nothing to say to that address, as to one who is no longer a member.
    pub async fn write(&self, delivery: &Delivery) -> Result<Option<Letter>, AccountsError> {
        let address = &delivery.recipient;
        let Some(id) = delivery.organization_id else {
            let memberships = self.accounts.memberships(address).await?;
            let wants_own = delivery.kind == DeliveryKind::SignUp || memberships.is_empty();
            return match self.takes_sign_ups && wants_own {
                true if !self.accounts.has_founded(address).await? => self.founding(address).await,
                true if memberships.is_empty() => Ok(Some(self.without_organization())),
                _ => self.sign_in(&memberships).await,
            };
        };
        let members = self.accounts.members(id).await?;
        match (members.iter().find(|member| member.email == *address), delivery.notice_id) {
            (None, _) => Ok(None),
            (Some(member), None) => self.invitation(member).await.map(Some),
            (Some(member), Some(notice)) => self.notice(member, notice).await,
        }
    }

    async fn url(&self, link: MailedLink<'_>) -> Result<String, AccountsError> {
        let page = if matches!(link, MailedLink::Founding(_)) { "join" } else { "link" };
        let pass = self.accounts.issue_mailed_link(link).await?;
        Ok(format!("{}/console/{page}/{}", self.origin, pass.secret.reveal()))
    }

    async fn founding(&self, address: &str) -> Result<Option<Letter>, AccountsError> {
        let url = self.url(MailedLink::Founding(address)).await?;
        let body = format!(
            "Open this link to name your organization and get your first API key. It works once, \
             within an hour.\n\n{url}\n\n{UNASKED}\n"
        );
        Ok(Some(Letter { subject: "Finish signing up", body }))
    }

    fn without_organization(&self) -> Letter {
        let body = format!(
            "Your mailbox has made an organization at {} already, and this address is not one of \
             its members. Sign in with the address that you used then, or ask a member to add \
             this one.\n\n{UNASKED}\n",
            self.origin
        );
        Letter { subject: "You have signed up before", body }
    }

    async fn sign_in(&self, memberships: &[Membership]) -> Result<Option<Letter>, AccountsError> {
        let mut body =
            "Each link below signs you in. It works once, within an hour.\n\n".to_owned();
        for member in memberships {
            let url = self.url(MailedLink::SignIn(member.organization_id, member.id)).await?;
            body += &format!("For \"{}\":\n{url}\n\n", member.organization_name);
        }
        let letter = Letter { subject: "Your link to sign in", body: body + UNASKED + "\n" };
        Ok((!memberships.is_empty()).then_some(letter))
    }

    async fn invitation(&self, member: &Membership) -> Result<Letter, AccountsError> {
        let url = self.url(MailedLink::Invitation(member.organization_id, member.id)).await?;
        let body = format!(
            "You have been made a member of an organization that calls itself \"{}\".\n\nThis link \
             signs you in. It works once, within 7 days.\n\n{url}\n\nIf you do not know them, you \
             need do nothing.\n",
            member.organization_name
        );
        Ok(Letter { subject: "You have been added to an organization", body })
    }

    async fn notice(&self, member: &Membership, id: i64) -> Result<Option<Letter>, AccountsError> {
        let Membership { organization_id, organization_name, .. } = member;
        Ok(self.accounts.notice(id).await?.map(|notice| Letter {
            subject: subject_of(notice.kind),
            body: format!(
                "This is about \"{organization_name}\".\n\n{}\n\n{}/console/orgs/{organization_id}/billing\n",
                notice.message, self.origin
            ),
        }))
    }
}

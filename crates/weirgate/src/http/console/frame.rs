//! The frame around every page that needs a session.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::IntoResponse;
use maud::{Markup, html};

use super::feedback::DONE_COOKIE;
use super::fields::alert;
use super::layout::{brand, document, tab};
use super::visit::{Member, Visit};
use super::{Page, banners};

const OPERATOR_PAGES: [(&str, &str); 5] = [
    ("Organizations", "/console/orgs"),
    ("Payments", "/console/payments"),
    ("Plans", "/console/plans"),
    ("Find a request", "/console/requests"),
    ("Status", "/console/status"),
];
const ORGANIZATION_PAGES: [(&str, &str); 9] = [
    ("Keys", "keys"),
    ("Billing", "billing"),
    ("Limits", "limits"),
    ("Usage", "usage"),
    ("Requests", "requests"),
    ("Playground", "playground/classify"),
    ("Classifiers", "classifiers"),
    ("Members", "members"),
    ("Settings", "settings"),
];

impl Visit {
    pub fn page(&self, title: &str, content: Markup) -> Page {
        let heading = html! { h1 { (title) } };
        self.frame([title, title], heading, banners::of_operator(self), content)
    }

    fn frame(
        &self,
        [title, section]: [&str; 2],
        heading: Markup,
        banners: Markup,
        content: Markup,
    ) -> Page {
        let body = html! {
            a.skip href="#content" { "Skip to the content" }
            header {
                (brand())
                nav aria-label="Console" {
                    @for (name, url) in OPERATOR_PAGES.iter().filter(|_| self.is_operator()) {
                        (tab(name, url, *name == section))
                    }
                    @if !self.is_operator() { a href="/pricing" { "Pricing" } }
                    a href="/console/reference" { "API reference" }
                }
                form method="post" action="/console/sign-out" { button.plain { "Sign out" } }
            }
            main {
                (heading)
                div #content .stack {
                    @if let Some(done) = self.done.filter(|_| self.problem.is_none()) {
                        p.notice.good role="status" { (done.words()) }
                    }
                    (alert(self.problem.as_ref().and_then(|problem| problem.take())))
                    (banners)
                    (content)
                }
            }
        };
        let status = self.problem.as_ref().map_or(StatusCode::OK, |problem| problem.status);
        let mut response = (status, document(title, html! {}, body)).into_response();
        let forget = format!("{DONE_COOKIE}=; Path=/console; Max-Age=0");
        if let (Some(_), Ok(forget)) = (self.done, HeaderValue::try_from(forget)) {
            response.headers_mut().append(header::SET_COOKIE, forget);
        }
        Ok(response)
    }

    fn is_offered(&self, page: &str) -> bool {
        match page {
            "Settings" => self.is_operator(),
            "Playground" => self.app.cascade().is_some(),
            "Classifiers" => self.app.classifiers().is_ok(),
            "Members" => self.app.config.mail.is_some(),
            _ => true,
        }
    }
}

impl Member {
    pub fn page(&self, title: &str, content: Markup) -> Page {
        let Self(visit, organization) = self;
        let pages = ORGANIZATION_PAGES.iter().filter(|(name, _)| visit.is_offered(name));
        let heading = html! {
            h1.words { (organization.settings.name) " " small { (organization.id) } }
            nav.tabs aria-label="Organization" {
                @for (name, page) in pages { (tab(name, &self.url(page), *name == title)) }
            }
        };
        visit.frame([title, "Organizations"], heading, self.banners(), content)
    }
}

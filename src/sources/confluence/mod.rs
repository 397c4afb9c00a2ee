//! Confluence Cloud and Data Center: runbooks, by search or by link.

mod storage;

use async_trait::async_trait;
use percent_encoding::percent_decode_str;
use reqwest::RequestBuilder;
use serde::Deserialize;
use url::Url;

use super::http::{HttpClient, escape, http_settings};
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Data, Origin, Read, Runbook};
use crate::limits;

const NAME: &str = "confluence";
const EXPAND: (&str, &str) = ("expand", "body.storage");

http_settings! {
    /// Their keys. Without any, every space is searched.
    spaces: Vec<String>,
}

pub struct Confluence {
    http: HttpClient,
    /// CQL for the pages that may be read.
    within: String,
}

#[derive(Deserialize)]
struct Results {
    results: Vec<Page>,
    #[serde(default, rename = "_links")]
    links: Links,
}

#[derive(Deserialize)]
struct Page {
    title: String,
    body: Body,
    #[serde(default, rename = "_links")]
    links: Links,
}

#[derive(Deserialize)]
struct Body {
    storage: Storage,
}

#[derive(Deserialize)]
struct Storage {
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Links {
    base: String,
    webui: String,
    next: Option<String>,
}

impl Confluence {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let spaces: Vec<_> = settings.spaces.iter().map(|key| escape::quoted_string(key)).collect();
        let spaces = if spaces.is_empty() { String::new() } else { format!(" AND space IN ({})", spaces.join(",")) };
        let http = HttpClient::configured(NAME, &settings.access(), env)?;
        Ok(http.map(|http| Self { http, within: format!("type=page{spaces}") }))
    }

    fn search_request(&self) -> RequestBuilder {
        let base = self.http.base();
        let lacks_root = base.path() == "/" && base.host_str().is_some_and(|host| host.ends_with(".atlassian.net"));
        let path: Vec<_> =
            lacks_root.then_some("wiki").into_iter().chain(["rest", "api", "content", "search"]).collect();
        self.http.get(&path)
    }

    /// Links are searches too, so that they stay within the configured spaces.
    async fn search(&self, condition: &str, link: Option<&str>, context: &ReadContext) -> Result<Found, ReadError> {
        let (cql, most) = (format!("{} AND {condition}", self.within), limits::RUNBOOKS);
        let mut runbooks = Vec::new();
        let mut is_cut = false;
        let mut next: Option<Vec<(String, String)>> = Some(Vec::new());
        while let Some(position) = next.take_if(|_| runbooks.len() < most) {
            let request =
                self.search_request().query(&[("cql", &*cql), EXPAND]).query(&[("limit", most - runbooks.len())]);
            let Results { results, links } = self.http.json(request.query(&position)).await?;
            next = links.next.filter(|_| !results.is_empty()).map(|link| {
                let query = url::form_urlencoded::parse(link.split_once('?').unwrap_or_default().1.as_bytes());
                query.into_owned().filter(|(name, _)| !["cql", "expand", "limit"].contains(&&**name)).collect()
            });
            for Page { title, body, links: own } in results {
                let storage = &body.storage.value;
                let kept = storage.get(..storage.floor_char_boundary(limits::RUNBOOK_BYTES)).unwrap_or_default();
                is_cut |= kept.len() < storage.len();
                runbooks.push(Runbook {
                    origin: Origin::new(
                        NAME,
                        if own.webui.is_empty() { cql.clone() } else { links.base.clone() + &own.webui },
                    ),
                    title: context.redactor.redact(&title),
                    text: context.redactor.redact(&storage::markdown(kept)),
                    linked_as: link.map(Into::into),
                });
            }
        }
        let cut = is_cut.then(|| format!("only the first {} KiB of a page were read", limits::RUNBOOK_BYTES >> 10));
        let left_out = next.map(|_| format!("only the best {most} matches were read")).or(cut);
        Ok(Found { data: Data::Runbooks(runbooks), left_out })
    }

    /// CQL for the page that a link into this site names.
    fn linked_page(&self, link: &str) -> Option<String> {
        let url = Url::parse(link).ok().filter(|url| url.host_str() == self.http.base().host_str())?;
        let parts: Vec<_> = url.path_segments()?.collect();
        let after = |marker: &str| parts.iter().skip_while(move |part| **part != marker).skip(1).collect::<Vec<_>>();
        let in_query = url.query_pairs().find(|(name, _)| name == "pageId").and_then(|(_, id)| id.parse().ok());
        if let Some(id) = in_query.or(after("pages").first().and_then(|id| id.parse::<u64>().ok())) {
            return Some(format!("id={id}"));
        }
        let [space, title] = after("display")[..] else { return None };
        let quoted =
            |part: &str| escape::quoted_string(&percent_decode_str(&part.replace('+', " ")).decode_utf8_lossy());
        Some(format!("space={} AND title={}", quoted(space), quoted(title)))
    }
}

#[async_trait]
impl Source for Confluence {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        match read {
            Read::Runbooks { .. } => true,
            Read::LinkedRunbook { url } => self.linked_page(url).is_some(),
            _ => false,
        }
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        match read {
            Read::Runbooks { about } => {
                let words = escape::cql_words(about).ok_or_else(|| ReadError::rejected("give words to search by"))?;
                self.search(&format!("text ~ {words}"), None, context).await
            }
            Read::LinkedRunbook { url } if let Some(page) = self.linked_page(url) => {
                self.search(&page, Some(url), context).await
            }
            _ => Err(ReadError::not_offered(read)),
        }
    }

    async fn check(&self, _context: &ReadContext) -> Result<String, ReadError> {
        let request = self.search_request().query(&[("cql", &*self.within), EXPAND, ("limit", "1")]);
        // Confluence takes a wrong token for an anonymous visitor, who finds nothing.
        match self.http.json::<Results>(request).await?.results.is_empty() {
            true => Err(ReadError::rejected("no page is visible; check the credentials, and the keys under spaces")),
            false => Ok("can search pages".into()),
        }
    }
}

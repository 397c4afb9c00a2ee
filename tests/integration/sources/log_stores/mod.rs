//! What every log store owes, beyond what every source does. To join, implement [`Store`] and call `log_store!`.

mod elasticsearch;
mod finding;
mod floods;
mod loki;
mod splunk;
mod victorialogs;

use axum::Router;
use inquest::evidence::{Data, LogDigest, LogStream, Name, Read};
use inquest::limits;
use inquest::sources::{Reading, Sources};

use super::contract::Vendor;
use super::{beside_an_empty_cluster, name, read, url_of};
use crate::support::log_stores::Line;

pub trait Store {
    const KEY: &str;

    fn fake(lines: Vec<Line>) -> Router;

    async fn with(lines: Vec<Line>, settings: &str) -> Sources {
        let section = format!(
            "timeout_seconds: 120, {}: {{ url: '{}', {settings} }}",
            Self::KEY,
            url_of(Self::fake(lines)).await
        );
        beside_an_empty_cluster(&section).await.unwrap()
    }
}

macro_rules! log_store {
    ($store:ty) => {
        $crate::sources::contract::contract!($store);
        $crate::sources::log_stores::log_store!($store:
            finding::every_collectors_fields_are_discovered, finding::unusual_fields_can_be_named,
            finding::other_clusters_are_left_out, finding::a_host_has_its_services_and_not_its_pods,
            finding::sought_text_stays_text, finding::an_earlier_run_is_a_stream_of_its_own,
            floods::rare_errors_survive_and_keep_their_age, floods::a_flood_of_unknown_age_is_never_called_new
        );
    };
    ($store:ty: $($module:ident::$test:ident),*) => {
        $(
            #[tokio::test]
            async fn $test() {
                $crate::sources::log_stores::$module::$test::<$store>().await;
            }
        )*
    };
}

pub(crate) use log_store;

impl<S: Store> Vendor for S {
    const NAME: &str = S::KEY;
    const MANY: usize = 1_500;

    /// Beside them are lines of a namespace with a longer name, and lines from before the window.
    fn holding(count: usize) -> Router {
        let others = [Line::new(5.0, "near").of("shop-staging", "web", "app"), in_shop(7_200.0, "web", "old")];
        S::fake((0..count).map(|index| in_shop(5.0 + index as f64, "web", "served")).chain(others).collect())
    }

    fn holding_back() -> Router {
        Self::holding(limits::STORE_LINES + 1)
    }

    fn read(namespace: Name) -> Read {
        Read::NamespaceLogs { namespace, containing: None }
    }
}

fn in_shop(seconds_ago: f64, pod: &str, text: &str) -> Line {
    Line::new(seconds_ago, text).of("shop", pod, "app")
}

async fn shop_logs(sources: &Sources, containing: Option<&str>) -> Reading {
    read(sources, &Read::NamespaceLogs { namespace: name("shop"), containing: containing.map(Into::into) }).await
}

#[track_caller]
fn digests(reading: &Reading) -> &[LogDigest] {
    let Some(Data::Logs(digests)) = &reading.data else { panic!("{:?}", reading.coverage) };
    digests
}

/// The last lines of each stream: "web/app: served".
#[track_caller]
fn shown(reading: &Reading) -> Vec<String> {
    let lines = digests(reading).iter().flat_map(|digest| digest.tail.iter().map(|line| (&digest.stream, &line.text)));
    lines
        .map(|(stream, text)| match stream {
            LogStream::Container { pod, container, previous: false, .. } => format!("{pod}/{container}: {text}"),
            LogStream::Container { pod, container, .. } => format!("{pod}/{container} before: {text}"),
            LogStream::Host { host, unit } => format!("{host}/{unit}: {text}"),
        })
        .collect()
}

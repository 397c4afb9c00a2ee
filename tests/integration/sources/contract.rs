//! What every HTTP source owes. To join, implement [`Vendor`] and call `contract!` with it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use inquest::evidence::{FailureKind, Name, Outcome, Read};
use inquest::limits;
use inquest::sources::{Reading, Sources};

use super::{beside_an_empty_cluster, context, failure, name, read, summary, url_of};
use crate::support::cluster::TOKEN;

pub trait Vendor {
    const NAME: &str;
    /// More than one page, if it has pages.
    const MANY: usize;

    /// A strict fake that holds so many things, all in the namespace `shop`.
    fn holding(count: usize) -> Router;
    /// A fake from which only some of the things can be read.
    fn holding_back() -> Router;
    fn read(namespace: Name) -> Read;
    /// Whether the read's namespace reaches the server.
    const TAKES_ARGUMENTS: bool = true;
    /// Whether `{}` is how the server says that there is nothing.
    const OMITS_EMPTY_LISTS: bool = false;

    async fn connect(url: &str, more_settings: &str) -> Sources {
        let section = format!("{}: {{ url: '{url}', token: {TOKEN} }}, {more_settings}", Self::NAME);
        beside_an_empty_cluster(&section).await.unwrap()
    }
}

macro_rules! contract {
    ($vendor:ty) => {
        $crate::sources::contract::contract!($vendor:
            found_and_empty_differ, every_page_is_read, what_is_left_out_is_said, a_refusal_is_forbidden,
            a_busy_server_is_tried_again, a_failing_server_is_given_up_on, a_hang_times_out,
            an_endless_reply_is_cut_off, a_login_page_is_not_an_empty_result, a_closed_port_is_unreachable,
            hostile_names_stay_names, no_error_holds_the_credential, the_check_makes_a_real_read
        );
    };
    ($vendor:ty: $($test:ident),*) => {
        $(
            #[tokio::test]
            async fn $test() {
                $crate::sources::contract::$test::<$vendor>().await;
            }
        )*
    };
}

pub(crate) use contract;

/// Behind a path prefix and a check of the token, as behind an ingress.
async fn connect<V: Vendor>(fake: Router, more_settings: &str) -> Sources {
    let guarded = fake.layer(from_fn(async |request: Request, next: Next| {
        match request.headers().get("authorization").is_some_and(|value| value.to_str().unwrap().ends_with(TOKEN)) {
            true => next.run(request).await,
            false => StatusCode::UNAUTHORIZED.into_response(),
        }
    }));
    V::connect(&format!("{}/prefix", url_of(Router::new().nest_service("/prefix", guarded)).await), more_settings).await
}

async fn read_from<V: Vendor>(fake: Router) -> Reading {
    read(&connect::<V>(fake, "").await, &V::read(name("shop"))).await
}

/// The fake, with its first `times` answers replaced. Also counts the requests.
fn faulty(fake: Router, times: usize, fault: fn() -> Response) -> (Router, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let layer = from_fn(move |request: Request, next: Next| {
        let is_faulty = counted.fetch_add(1, Ordering::SeqCst) < times;
        async move { if is_faulty { fault() } else { next.run(request).await } }
    });
    (fake.layer(layer), requests)
}

async fn always<V: Vendor>(fault: fn() -> Response) -> (Reading, usize) {
    let (fake, requests) = faulty(V::holding(1), usize::MAX, fault);
    (read_from::<V>(fake).await, requests.load(Ordering::SeqCst))
}

pub async fn found_and_empty_differ<V: Vendor>() {
    let found = read_from::<V>(V::holding(3)).await;
    assert_eq!((found.coverage.source, summary(&found).as_str()), (V::NAME, "found 3"));
    assert_eq!(summary(&read_from::<V>(V::holding(0)).await), "empty 0");
}

pub async fn every_page_is_read<V: Vendor>() {
    assert_eq!(summary(&read_from::<V>(V::holding(V::MANY)).await), format!("found {}", V::MANY));
}

pub async fn what_is_left_out_is_said<V: Vendor>() {
    let reading = read_from::<V>(V::holding_back()).await;
    assert!(matches!(&reading.coverage.outcome, Outcome::Partial(left_out) if left_out.starts_with("only")));
    assert!(!reading.data.unwrap().is_empty());
}

pub async fn a_refusal_is_forbidden<V: Vendor>() {
    let (reading, requests) = always::<V>(|| StatusCode::FORBIDDEN.into_response()).await;
    assert_eq!((failure(&reading).kind, requests), (FailureKind::Forbidden, 1));
}

pub async fn a_busy_server_is_tried_again<V: Vendor>() {
    let (fake, _) =
        faulty(V::holding(1), 2, || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response());
    assert_eq!(summary(&read_from::<V>(fake).await), "found 1");
    let (reading, requests) =
        always::<V>(|| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "600")]).into_response()).await;
    assert_eq!((&*failure(&reading).detail, requests), ("429 Too Many Requests", 1));
}

pub async fn a_failing_server_is_given_up_on<V: Vendor>() {
    let (reading, requests) = always::<V>(|| (StatusCode::BAD_GATEWAY, "<html>nginx</html>").into_response()).await;
    assert_eq!((&*failure(&reading).detail, requests), ("502 Bad Gateway", 1 + limits::READ_RETRIES));
}

pub async fn a_hang_times_out<V: Vendor>() {
    let silence = || Body::from_stream(futures::stream::pending::<Result<Bytes, Infallible>>()).into_response();
    let sources = connect::<V>(faulty(V::holding(1), usize::MAX, silence).0, "timeout_seconds: 1").await;
    assert_eq!(failure(&read(&sources, &V::read(name("shop"))).await).kind, FailureKind::TimedOut);
}

pub async fn an_endless_reply_is_cut_off<V: Vendor>() {
    let endless = || Body::from_stream(futures::stream::repeat(Ok::<_, Infallible>(Bytes::from(vec![b' '; 1 << 20]))));
    let fake = Router::new().fallback(async move || endless());
    assert!(failure(&read_from::<V>(fake).await).detail.starts_with("the reply is larger than"));
}

pub async fn a_login_page_is_not_an_empty_result<V: Vendor>() {
    let pages: [fn() -> Response; 3] =
        [|| "{}".into_response(), || "<html>Sign in</html>".into_response(), || StatusCode::FOUND.into_response()];
    for page in pages.into_iter().skip(V::OMITS_EMPTY_LISTS.into()) {
        assert_eq!(failure(&always::<V>(page).await.0).kind, FailureKind::Rejected);
    }
}

pub async fn a_closed_port_is_unreachable<V: Vendor>() {
    // Bound and not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let reading = read(&V::connect(&format!("http://{address}"), "").await, &V::read(name("shop"))).await;
    assert_eq!(failure(&reading).kind, FailureKind::Unreachable);
    assert!(failure(&reading).detail.contains(&address.to_string()) && failure(&reading).detail.contains("check"));
}

pub async fn hostile_names_stay_names<V: Vendor>() {
    for refused in ["shop\"", "shop) OR (x", "shop/../x", "..", "shop,x=y", "shop?watch=1", "shop|x", "shop\n"] {
        assert!(refused.parse::<Name>().is_err(), "{refused}");
    }
    let sources = connect::<V>(V::holding(1), "").await;
    for allowed in ["sh.p", "s...", "shop:@x", "OR"] {
        let expected = if V::TAKES_ARGUMENTS { "empty 0" } else { "found 1" };
        assert_eq!(summary(&read(&sources, &V::read(name(allowed))).await), expected, "{allowed}");
    }
}

pub async fn no_error_holds_the_credential<V: Vendor>() {
    let echoes: [fn() -> Response; 4] = [
        || (StatusCode::UNAUTHORIZED, format!("who is {TOKEN}?")).into_response(),
        || (StatusCode::BAD_REQUEST, format!(r#"{{"message": "who is {TOKEN}?"}}"#)).into_response(),
        || format!("\"{TOKEN}\"").into_response(),
        || format!(r#"{{"status": "error", "error": "who is {TOKEN}?"}}"#).into_response(),
    ];
    for echo in echoes {
        let (reading, _) = always::<V>(echo).await;
        assert!(!failure(&reading).detail.contains(TOKEN), "{:?}", reading.coverage);
    }
}

pub async fn the_check_makes_a_real_read<V: Vendor>() {
    for (faults, is_well) in [(0, true), (usize::MAX, false)] {
        let sources = connect::<V>(faulty(V::holding(1), faults, || StatusCode::FORBIDDEN.into_response()).0, "").await;
        let checks = sources.check(&context(&sources)).await;
        let check = checks.iter().find(|check| check.source == V::NAME).unwrap();
        assert_eq!(check.result.is_ok(), is_well, "{check:?}");
    }
}

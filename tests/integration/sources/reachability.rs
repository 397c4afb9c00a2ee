//! Only ports that the test itself holds are tried. The guard on addresses has unit tests, which connect to nothing.

use inquest::evidence::{Data, Endpoint, FailureKind, Read};
use tokio::net::{TcpListener, TcpSocket};

use super::{beside_an_empty_cluster, failure, name, read};

fn to_loopback(port: u16) -> Read {
    Read::Connection { endpoint: Endpoint::Host(name("127.0.0.1")), port }
}

#[tokio::test]
async fn a_check_says_where_it_ran_and_a_failure_from_outside_is_no_evidence() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let bound = TcpSocket::new_v4().unwrap();
    bound.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (open, closed) = (listener.local_addr().unwrap().port(), bound.local_addr().unwrap().port());
    let hosts = format!("hosts: ['127.0.0.1:{open}', '127.0.0.1:{closed}']");
    let outside = beside_an_empty_cluster(&format!("reachability: {{ {hosts} }}")).await.unwrap();
    let inside = beside_an_empty_cluster(&format!("reachability: {{ {hosts}, runs_inside: true }}")).await.unwrap();

    for (sources, port, place, outcome) in
        [(&outside, open, "outside the cluster", "connected in"), (&inside, closed, "own pod", "connection refused")]
    {
        let Some(Data::Outputs(outputs)) = read(sources, &to_loopback(port)).await.data else { panic!() };
        assert!(outputs[0].text.contains(place) && outputs[0].text.contains(outcome), "{outputs:?}");
    }
    let reading = read(&outside, &to_loopback(closed)).await;
    assert!(failure(&reading).detail.contains("says nothing of what its pods can reach"));
}

#[tokio::test]
async fn what_is_not_listed_is_not_tried() {
    let listeners = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [listed, other] = listeners.each_ref().map(|listener| listener.local_addr().unwrap().port());
    let sources = beside_an_empty_cluster(&format!("reachability: {{ hosts: ['127.0.0.1:{listed}'] }}")).await.unwrap();
    assert_eq!(failure(&read(&sources, &to_loopback(other)).await).kind, FailureKind::Forbidden);
    listeners[1].set_nonblocking(true).unwrap();
    assert!(listeners[1].accept().is_err());

    let error = beside_an_empty_cluster("reachability: { hosts: [db.example] }").await.err().unwrap();
    assert!(error.to_string().contains("must be HOST:PORT"));
}

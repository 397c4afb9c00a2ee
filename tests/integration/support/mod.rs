//! What the tests share: the binary, fakes and real servers on loopback.

pub mod appdynamics;
pub mod bot;
pub mod cluster;
pub mod confluence;
pub mod forge;
pub mod gcp;
pub mod google;
pub mod log_stores;
pub mod mcp;
pub mod model;
pub mod pagerduty;
pub mod redis;
pub mod slack;
pub mod wait;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// The real binary with an empty environment, so that it can find no cluster, key or store that a test did not give it.
pub fn inquest(home: &Path) -> tokio::process::Command {
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_inquest"));
    command.env_clear().env("HOME", home).current_dir(home).kill_on_drop(true);
    command
}

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn project_yaml(path: &str) -> serde_json::Value {
    serde_saphyr::from_str(&std::fs::read_to_string(project_file(path)).unwrap()).unwrap()
}

/// Serves a fake on a free loopback port until the test ends.
pub async fn serve(router: axum::Router) -> SocketAddr {
    inquest::tls::install();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move { axum::serve(listener, router).await });
    address
}

pub fn broken_reply() -> axum::response::Response {
    let broken = futures::stream::iter([Err::<String, _>(std::io::Error::other("dropped"))]);
    axum::response::Response::new(axum::body::Body::from_stream(broken))
}

pub fn write_files(directory: &Path, files: &[(&str, impl AsRef<[u8]>)]) {
    for (path, content) in files {
        let path = directory.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
}

//! Investigations get threads of their own, so that an ack, a probe or a lease renewal never queues behind them.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};

pub fn investigating() -> Handle {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        let built = Builder::new_multi_thread().thread_name("investigating").enable_all().build();
        built.inspect_err(|error| tracing::warn!("investigations share their threads with the server: {error}"))
    });
    RUNTIME.as_ref().map_or_else(|_| Handle::current(), |runtime| runtime.handle().clone())
}

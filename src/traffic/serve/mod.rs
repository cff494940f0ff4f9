//! A mock agent that plays a recording over A2A, AG-UI, server-sent events, WebSocket and
//! OpenAI's chat completions.
//!
//! Each stream is one `Playback`, which its connection polls for more events only when it has
//! buffer space. A slow client therefore delays only itself, and no events queue up for it. An
//! `EventEncoder` serializes the events for one protocol.

mod a2a;
mod ag_ui;
mod agent_card;
mod chat;
mod config;
mod cors;
mod counters;
mod encoder;
mod playback;
mod recent_map;
mod routes;
mod session_table;
mod task;
mod tool_calls;

pub use config::{AgUiEvents, Faults, Settings};
pub use counters::Counters;

use super::Recording;
use super::mutex::lock;
use super::process::{generate_run_id, raise_open_file_limit};
use config::{BUFFER_BYTES, REQUEST_TIMEOUT};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use recent_map::RecentMap;
use session_table::SessionTable;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use task::TaskHandle;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

const LISTEN_BACKLOG: u32 = 16_384;

/// `accept` usually fails because no file descriptor is free, which lasts until a stream ends.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(20);

/// The state that all connections share.
struct ServerState {
    recording: Recording,
    settings: Settings,
    address: SocketAddr,
    run_id: String,
    sessions: SessionTable,
    /// The A2A tasks, by id.
    tasks: Mutex<RecentMap<Arc<TaskHandle>>>,
    counters: Mutex<Counters>,
}

/// A mock agent that is bound to an address.
pub struct Server {
    listener: TcpListener,
    state: Arc<ServerState>,
}

impl Server {
    /// Listens on `address`. Must be called within a tokio runtime.
    ///
    /// # Errors
    ///
    /// Returns [`io::ErrorKind::InvalidInput`] if `recording` is empty, or the operating system's
    /// error if `address` cannot be bound.
    pub fn bind(address: SocketAddr, recording: Recording, settings: Settings) -> io::Result<Self> {
        if recording.is_empty() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "there is nothing to play"));
        }
        raise_open_file_limit();
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows, SO_REUSEADDR would let two servers share a port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(LISTEN_BACKLOG)?;
        let state = ServerState {
            sessions: SessionTable::new(&recording),
            recording,
            settings,
            address: listener.local_addr()?,
            run_id: generate_run_id(),
            tasks: Mutex::default(),
            counters: Mutex::default(),
        };
        Ok(Server { listener, state: Arc::new(state) })
    }

    /// Returns the bound address. If port 0 was requested, it has the port that the system chose.
    pub fn address(&self) -> SocketAddr {
        self.state.address
    }

    /// Serves until `stop` completes, and returns the counters at that time.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Counters {
        let service = TowerToHyperService::new(routes::build_router(self.state.clone()));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(REQUEST_TIMEOUT)
            .max_buf_size(BUFFER_BYTES);
        let mut connections = JoinSet::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => return *lock(&self.state.counters),
                Some(_) = connections.join_next() => {}
                accepted = self.listener.accept() => match accepted {
                    Ok((socket, _)) => {
                        _ = socket.set_nodelay(true);
                        let connection = http.serve_connection(TokioIo::new(socket), service.clone());
                        connections.spawn(connection.with_upgrades());
                    }
                    Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
                },
            }
        }
    }
}

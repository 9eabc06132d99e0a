//! Which hosts a run may connect to. A proxy and, on Linux, a name server each ask the same [`Gate`].

mod gate;
mod hosts;
#[cfg(target_os = "linux")]
pub mod names;
mod proxy;
mod upstream;

pub use gate::{Gate, Reach};
pub use hosts::{Host, check_entries, hosts_in, registries_in};
pub use proxy::{PROXY_VARIABLES, Proxy};
pub use upstream::Upstream;

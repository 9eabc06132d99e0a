//! How children are confined on this machine.

#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    /// Linux: each run has its own mounts, processes and network.
    Namespaces,
    /// Linux with no user namespaces: Landlock guards the files, and caf's supervisor the rest.
    Landlock,
    /// macOS.
    Seatbelt,
    /// No sandbox works, for this reason. A child still gets a private home.
    Missing(String),
    /// `sandbox.mode: off`.
    Off,
}

impl Level {
    /// Why nothing confines children, if nothing does.
    pub fn why_missing(&self) -> Option<&str> {
        match self {
            Self::Missing(why) => Some(why),
            Self::Off => Some("`sandbox.mode` is `off`"),
            Self::Namespaces | Self::Landlock | Self::Seatbelt => None,
        }
    }
}

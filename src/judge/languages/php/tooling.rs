//! Where PHP and Composer keep their files.

use crate::sys::tools::{Tooling, Tools};

pub struct Php;

impl Tooling for Php {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["php"],
            manifests: &["composer.json"],
            derived: &[".phpunit.cache/", ".phpunit.result.cache"],
            default_places: &[
                ("COMPOSER_HOME", "$XDG_CONFIG_HOME/composer"),
                ("COMPOSER_CACHE_DIR", "$XDG_CACHE_HOME/composer"),
            ],
            toolchains: &["~/.phpenv"],
            settings: &["$COMPOSER_HOME/config.json", "~/.composer/config.json"],
            logins: &["$COMPOSER_HOME/auth.json", "~/.composer/auth.json"],
            registry_variables: &["COMPOSER_AUTH"],
            downloads: &[".cache/composer", ".composer/cache"],
            ..Tools::default()
        }
    }
}

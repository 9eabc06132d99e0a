//! Versions, and the ranges of them that npm, pip and Poetry write.

pub type Version = Vec<u32>;

/// The first in `text`, such as `3.12.1` in `cpython-3.12.1-linux`.
pub fn version(text: &str) -> Option<Version> {
    let found = regex!(r"\d+(\.\d+)*").find(text)?;
    found
        .as_str()
        .split('.')
        .map(|part| part.parse().ok())
        .collect()
}

pub fn shown(version: &[u32]) -> String {
    Vec::from_iter(version.iter().map(u32::to_string)).join(".")
}

/// A range that caf cannot read holds every version.
pub fn holds(range: &str, own: &[u32]) -> bool {
    range.split("||").any(|alternative| {
        let bounds = regex!(r"(\S+) +- +(\S+)").replace(alternative, ">=$1 <=$2");
        regex!(r"([<>=!~^]*) *v?(\d[\w.*-]*)")
            .captures_iter(&bounds)
            .all(|found| version(&found[2]).is_none_or(|bound| meets(own, &found[1], &bound)))
    })
}

fn meets(own: &[u32], sign: &str, bound: &[u32]) -> bool {
    let cut = &own[..own.len().min(bound.len())];
    let shares = |parts: usize| own.starts_with(&bound[..parts.clamp(1, bound.len())]);
    match sign {
        ">=" => cut >= bound,
        ">" => own > bound,
        "<=" => cut <= bound,
        "<" => cut < bound,
        "!=" => cut != bound,
        "^" => cut >= bound && shares(1),
        "~" => cut >= bound && shares(2),
        "~=" => cut >= bound && shares(bound.len() - 1),
        _ => cut == bound,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_their_tools_do() {
        for (range, inside, outside) in [
            (">=21.0.0", "22.1.0", "20.20.2"),
            ("^20.19 || >= 22.12", "20.20.2", "22.3.0"),
            ("18 - 20", "20.9.0", "21.0.0"),
            ("v20.x", "20.1.0", "22.0.0"),
            ("~18.2", "18.2.5", "18.3.0"),
            (">=3.9,<3.13", "3.12.9", "3.13.0"),
            (">=3.9, !=3.10.*", "3.11.0", "3.10.4"),
            ("~=3.11", "3.13.0", "3.10.1"),
            ("~=3.11.2", "3.11.7", "3.12.0"),
            ("==3.11.*", "3.11.7", "3.1.1"),
            ("^3.10", "3.13.0", "3.9.18"),
        ] {
            let has = |text| holds(range, &version(text).unwrap());
            assert!(has(inside) && !has(outside), "{range}");
        }
        assert!(holds("*", &[1]) && holds("lts/iron", &[1]) && holds(">=99999999999", &[1]));
    }
}

//! The faults that nobody would write a test for, by the names on their line. Pure.
//!
//! The rules are loose on purpose: a missed gap costs less than a list that nobody reads.

use crate::judge::languages::syntax::FaultKind;

/// No fault on such a line is worth a test.
const ASIDE: &str = "cache cached caches memo memoize metric metrics telemetry statsd prometheus histogram analytics \
    debug verbose tracing profiler spinner progress sleep help";
/// On such a line, the exact number is a matter of tuning.
const TUNING: &str = "timeout delay interval ttl duration elapsed deadline backoff jitter retries attempts ms millis \
    seconds secs time now capacity buffer chunk batch concurrency workers indent width padding port default version";

#[derive(Clone, Copy, PartialEq)]
pub enum Noise {
    /// It is beside what the program is for.
    Aside,
    /// It does change behaviour, so a change that no test shows is not covered while it survives.
    Minor,
}

/// `line` is the one on which the fault starts, `original` what it replaces, and `lead` the line up to that.
pub fn noise(path: &str, line: &str, kind: FaultKind, lead: &str, original: &str) -> Option<Noise> {
    let code = regex!(r#""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|\s(#|//)\s.*"#).replace_all(line, "");
    let path = path.to_lowercase();
    // In a file that is about caches, they are what its tests are for.
    let has_one_of = |list: &str| {
        words(&code).any(|word| list.split(' ').any(|one| one == word) && !path.contains(&word))
    };
    let is_of_number = matches!(
        kind,
        FaultKind::Number | FaultKind::Arithmetic | FaultKind::Boundary
    );
    let asks_for_platform = regex!(
        r"\b(sys|process|os)\.platform\b|\bplatform\.system\b|\bsys\.version_info\b|\bos\.name\b|\bGOOS\b|cfg!\(|(?i:\bis_?(windows|win32|mac(os)?|linux|tty)\b|\bisatty\b)"
    );
    let prints_error = regex!(r"(?i)\bstderr\b|\berr=True|\beprint|\[(bold )?(red|yellow|dim)\]");
    let is_option = matches!(kind, FaultKind::Truth | FaultKind::Number)
        && (regex!(r"(^|[(,]\s*)\w+=$|\.get\([^(),]*, $").is_match(lead)
            || (regex!(r"(^|[(,]\s*)\w+: [^=]+= $").is_match(lead) && line.ends_with([',', ':'])));
    let checks_type = regex!(
        r"(isinstance\((\([^()]*\)|[^()])*\)|[\w.]+ (is not None|!==? (nil|null|undefined))|typeof [\w.]+ === \S+|Array\.isArray\([^()]*\))\s*$"
    );
    let is_precaution = match kind {
        FaultKind::ForcedTrue => original
            .split(" and ")
            .flat_map(|part| part.split(" && "))
            .all(|part| {
                checks_type
                    .find(part)
                    .is_some_and(|found| found.start() == 0)
            }),
        FaultKind::Logic => matches!(original, "and" | "&&") && checks_type.is_match(lead),
        _ => false,
    };
    let is_aside = has_one_of(ASIDE)
        || asks_for_platform.is_match(line)
        || (prints_error.is_match(line) && regex!(r"(?i)print|echo|write").is_match(&code))
        || regex!(r"[._-]bench(mark)?s?\.").is_match(&path);
    let is_tuning = (is_of_number && has_one_of(TUNING))
        || (kind == FaultKind::Number
            && is_round(original)
            && !regex!(r"[<>]=?\s|[=!]=").is_match(&code));
    is_aside
        .then_some(Noise::Aside)
        .or((is_option || is_precaution || is_tuning).then_some(Noise::Minor))
}

/// `max`, `retries` for `maxRetries` or `MAX_RETRIES`.
fn words(code: &str) -> impl Iterator<Item = String> {
    regex!(r"[A-Z]?[a-z]+|[A-Z]+")
        .find_iter(code)
        .map(|word| word.as_str().to_lowercase())
}

/// Such as 500 or 4096, which somebody picked and one more would do as well.
fn is_round(number: &str) -> bool {
    let number = number.replace('_', "").parse::<u32>();
    number.is_ok_and(|number| {
        number >= 20 && (number.is_multiple_of(10) || (number >= 64 && number.is_power_of_two()))
    })
}

#[cfg(test)]
mod tests {
    use super::FaultKind::*;
    use super::*;

    #[test]
    fn only_what_nobody_would_test_is_noise() {
        for (path, line, kind, original, expected) in [
            ("a.py", "get(url, timeout=5)", Number, "5", true),
            ("a.py", "get(url, timeout=5)", Deleted, "", false),
            ("a.js", "if (userCache.has(id)) {", ForcedFalse, "", true),
            (
                "src/cache.js",
                "if (cache.has(id)) {",
                ForcedFalse,
                "",
                false,
            ),
            ("a.py", "if name == 'cache':", ForcedFalse, "", false),
            ("a.go", "metrics.Inc()", Deleted, "", true),
            ("a.py", "if args.verbose:", ForcedTrue, "", true),
            (
                "a.js",
                "if (process.platform === 'win32') {",
                ForcedFalse,
                "",
                true,
            ),
            ("a.py", "print('no', file=sys.stderr)", Deleted, "", true),
            ("a.py", "print(total)", Deleted, "", false),
            ("a.py", "MOST_ROWS = 500", Number, "500", true),
            ("a.py", "MOST = 16", Number, "16", false),
            ("a.py", "if total >= 50:", Number, "50", false),
            ("a.py", "dump(a, sort_keys=False)", Truth, "False", true),
            ("a.py", "a = b.get('c', 0)", Number, "0", true),
            ("a.py", "def f(a, b: bool = False):", Truth, "False", true),
            ("a.py", "is_open: bool = False", Truth, "False", false),
            (
                "a.py",
                "if a is not None:",
                ForcedTrue,
                "a is not None",
                true,
            ),
            (
                "a.py",
                "if a is not None:",
                ForcedFalse,
                "a is not None",
                false,
            ),
            (
                "a.py",
                "if isinstance(a, (b, c)) and a.d:",
                Logic,
                "and",
                true,
            ),
            ("a.py", "if a.d and b:", Logic, "and", false),
            (
                "a.go",
                "if a != nil && b != nil {",
                ForcedTrue,
                "a != nil && b != nil",
                true,
            ),
            (
                "a.go",
                "if a != nil && a.b {",
                ForcedTrue,
                "a != nil && a.b",
                false,
            ),
            ("sort.bench.js", "run()", Deleted, "", true),
        ] {
            let lead = &line[..line.find(original).unwrap()];
            assert_eq!(
                noise(path, line, kind, lead, original).is_some(),
                expected,
                "{line}"
            );
        }
    }
}

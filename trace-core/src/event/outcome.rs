//! Whether the server did what a step asked.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use regkit_table::fold;

use super::{Event, Role, Schema};
use crate::SourceSettings;
use crate::http::Url;
use crate::source::{Format, json};
use crate::values::{regex, words};

/// The status of a step that was never sent, and of one whose answer a report does not show.
pub(crate) const SKIPPED: &str = "skipped";
pub(crate) const UNSEEN: &str = "unseen";
/// A longer body is data, not an error.
const MAX_ERROR_BYTES: usize = 16 << 10;

/// What became of a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Outcome {
    /// It succeeded, or the log does not say.
    Success,
    Redirect,
    /// It led to a login page.
    Login,
    /// The body of its answer, or a field of the log, reports an error.
    Error,
    /// 400 or above.
    Status(u16),
    Unanswered,
    Skipped,
    /// It was sent, and the test runner reports neither its answer nor a passed assertion.
    Unseen,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Success => "succeeded",
            Self::Redirect => "redirected",
            Self::Login => "sent to log in",
            Self::Error => "error",
            Self::Status(status) => return write!(f, "status {status}"),
            Self::Unanswered => "no answer",
            Self::Skipped => "skipped",
            Self::Unseen => "answer not reported",
        })
    }
}

/// Reads the outcomes of one log's events.
pub(crate) struct Outcomes {
    /// Fields that say in words how a step went.
    verdicts: Vec<String>,
    /// Whether a status of 0 means that no answer came.
    is_clients: bool,
}

impl Outcomes {
    pub(crate) fn new(source: &SourceSettings, fields: Vec<String>, schema: &mut Schema) -> Self {
        let mut verdicts = fields;
        verdicts.retain(|field| {
            matches!(&*fold(field), "status" | "result" | "outcome" | "lifecycletransition")
        });
        verdicts.iter().for_each(|field| schema.ask(field));
        schema.ask_roles(source, &[Role::Status, Role::ResponseHeaders, Role::ResponseBody]);
        Self {
            verdicts,
            is_clients: source.is_recording() || source.format == Some(Format::Newman),
        }
    }

    pub(crate) fn of(&self, event: &Event<'_>, path: Option<&str>) -> Outcome {
        // A login form that is sent, and leads back to itself, was refused.
        let path = path.unwrap_or("");
        let logs_in = || event.method().is_some_and(|method| method != "GET") && names_login(path);
        let outcome = match event.status() {
            Some(status @ 400..) => Outcome::Status(status),
            Some(300..=303 | 307 | 308) => {
                let mut to_login = false;
                event.headers_like(Role::ResponseHeaders, "location", &mut |name, target| {
                    to_login |= name.eq_ignore_ascii_case("location")
                        && is_login_url(&target)
                        && (!is_about_login(path) || logs_in() && Url::split(&target).path == path);
                });
                return if to_login { Outcome::Login } else { Outcome::Redirect };
            }
            Some(_) => in_body(event),
            None => {
                let fields = self.verdicts.iter().map(|field| event.field(field));
                let mut texts = fields.chain([event.role(Role::Status)]).flatten();
                texts.find_map(|text| self.in_words(text)).unwrap_or_else(|| in_body(event))
            }
        };
        let is_expected = outcome == Outcome::Login && is_about_login(path) && !logs_in();
        if is_expected { Outcome::Success } else { outcome }
    }

    fn in_words(&self, text: &str) -> Option<Outcome> {
        let is_among = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match text.parse::<i16>() {
            Ok(status @ 400..600) => Some(Outcome::Status(status.unsigned_abs())),
            Ok(..=0) if self.is_clients || text == "000" => Some(Outcome::Unanswered),
            Ok(_) => None,
            _ if text == UNSEEN => Some(Outcome::Unseen),
            _ if is_among(&[
                SKIPPED,
                "skip",
                "not run",
                "notexecuted",
                "autoskip",
                "manualskip",
            ]) =>
            {
                Some(Outcome::Skipped)
            }
            _ => is_among(&["failed", "fail", "failure", "error", "denied", "refused", "rejected"])
                .then_some(Outcome::Error),
        }
    }
}

/// RPC and GraphQL servers refuse with status 200, and a client that follows a redirect reports the
/// login page as the answer.
fn in_body(event: &Event<'_>) -> Outcome {
    static LOGIN_PAGE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#"(?i-u)type=["']?password"#, r"(?i-u:<(?:title|h1|h2)\b)[^>]*>([^<]*)"].map(regex)
    });
    let body = event.role(Role::ResponseBody).unwrap_or("").trim_ascii_start();
    let is_short = body.len() <= MAX_ERROR_BYTES;
    match body.as_bytes().first() {
        Some(b'{') if is_short && is_error(body) => Outcome::Error,
        Some(b'[') if is_short && is_failed_batch(body) => Outcome::Error,
        Some(b'<') if is_short && (body.contains("<fault>") || body.contains(":Fault>")) => {
            Outcome::Error
        }
        Some(b'<') => {
            let [password, heading] = &*LOGIN_PAGE;
            let asks = password.is_match(body)
                && heading.captures_iter(body).any(|heading| names_login(&heading[1]));
            if asks { Outcome::Login } else { Outcome::Success }
        }
        _ => Outcome::Success,
    }
}

/// One refused call leaves a batch untested. A list of records may have an `error` for other reasons.
fn is_failed_batch(list: &str) -> bool {
    let is_answer = |answer: &&str| {
        json::members(answer).any(|(key, _)| matches!(&*key, "jsonrpc" | "data" | "errors"))
    };
    json::elements(list).take_while(is_answer).any(is_error)
}

/// Whether an answer holds an error and no result, or says that it failed.
fn is_error(object: &str) -> bool {
    let is_set = |value: &str| !matches!(value, "null" | "false" | "0" | "\"\"" | "[]" | "{}");
    let (mut has_error, mut has_result) = (false, false);
    for (key, value) in json::members(object) {
        match &*key {
            "ok" | "success" if value == "false" => return true,
            // Transmission's `result` is `success` or the error.
            "result" if value.starts_with('"') && json::get(object, "arguments").is_some() => {
                return value != r#""success""#;
            }
            "error" | "errors" => has_error |= is_set(value),
            // GraphQL answers a refused field with `null`.
            "data" if value.starts_with('{') => {
                has_result |= json::members(value).any(|(_, field)| field != "null");
            }
            "jsonrpc" | "id" | "extensions" | "message" | "code" | "status"
            | "error_description" => {}
            _ => has_result |= value != "null",
        }
    }
    has_error && !has_result
}

fn is_login_url(url: &str) -> bool {
    let url = Url::split(url);
    let subdomain = url.authority().and_then(|host| host.split('.').next());
    names_login(url.path)
        || subdomain.is_some_and(names_login)
        || url
            .query
            .is_some_and(|query| query.contains("client_id=") || query.contains("SAMLRequest="))
}

/// Whether a path or a heading is that of a login page.
pub(crate) fn names_login(text: &str) -> bool {
    has_word(text, &["login", "logon", "signin", "sso", "authorize", "authenticate", "anmelden"])
        || text.ends_with("session/new")
        || text.ends_with("sessions/new")
}

/// Whether a request is meant to end at the login page.
pub(crate) fn is_about_login(path: &str) -> bool {
    names_login(path)
        || has_word(path, &["logout", "logoff", "signout", "signup", "register", "password"])
}

/// `sign_in`, `signIn` and `Sign in` all have `signin`.
fn has_word(text: &str, wanted: &[&str]) -> bool {
    let words = words(text);
    let pairs = words.array_windows().map(|[first, second]| format!("{first}{second}"));
    words.iter().cloned().chain(pairs).any(|word| wanted.contains(&&*word))
}

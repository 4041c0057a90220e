//! Headers that hold none of the application's data.

/// Request headers that the HTTP client, a proxy or a tracer sets.
const TRANSPORT_HEADERS: [&str; 19] = [
    "host",
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "accept-encoding",
    "te",
    "expect",
    "upgrade",
    "priority",
    "forwarded",
    "via",
    "x-real-ip",
    "true-client-ip",
    "postman-token",
    "traceparent",
    "tracestate",
    "sentry-trace",
];
const TRANSPORT_PREFIXES: [&str; 8] =
    [":", "proxy-", "x-forwarded-", "sec-", "cf-", "x-amzn-", "x-b3-", "x-datadog-"];
/// Headers that describe a response, and carry none of the application's data.
const DESCRIPTIVE_PREFIXES: [&str; 18] = [
    "accept",
    "content-type",
    "content-length",
    "content-security",
    "content-encoding",
    "user-agent",
    "cache-control",
    "pragma",
    "date",
    "server",
    "vary",
    "connection",
    "keep-alive",
    "expires",
    "access-control-",
    "x-content-type",
    "x-powered-by",
    "transfer-encoding",
];

pub(crate) fn is_transport(header: &str) -> bool {
    TRANSPORT_HEADERS.contains(&header)
        || TRANSPORT_PREFIXES.iter().any(|prefix| header.starts_with(prefix))
}

/// Whether a request's header is sent as recorded. Any other may hold something private.
pub(super) fn describes_request(header: &str) -> bool {
    matches!(
        header,
        "accept"
            | "accept-charset"
            | "accept-language"
            | "access-control-request-headers"
            | "access-control-request-method"
            | "cache-control"
            | "content-type"
            | "date"
            | "pragma"
            | "user-agent"
            | "x-requested-with"
    )
}

pub(super) fn is_descriptive(header: &str) -> bool {
    DESCRIPTIVE_PREFIXES.iter().any(|prefix| header.starts_with(prefix))
}

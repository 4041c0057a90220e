//! What a request does, by its method and the words that name it.

use trace_core::values::{self, Carrier, Place, Value};

use crate::trace::{Call, noun};

const SAFE_METHODS: &str = "GET HEAD OPTIONS TRACE QUERY PROPFIND REPORT SEARCH";
/// Fields and headers that say which of an address's operations is meant.
const OPERATION_FIELDS: &str = "method methodname action op operation operationname cmd command do \
    soapaction xamztarget xhttpmethodoverride";
const READING: &str = "get list search msearch query find fetch read show describe count check \
    validate verify preview render export download stats status info parse lookup filter ping test";
/// What only opens or ends the test's own visit.
const SIGNING: &str = "login logon signin logout logoff signout auth authenticate authorize oauth token session refresh";
const CREATING: &str = "add create new insert register signup upload submit make";
/// Some servers do these on a GET.
const REMOVING: &str = "delete del remove rm destroy purge drop erase wipe truncate flush clear \
    reset revoke cancel kill terminate disable deactivate unsubscribe";
const CHANGING: &str = "update set put patch edit modify change save replace overwrite upsert rename \
    move merge archive restore rollback revert close stop restart shutdown approve reject suspend \
    ban lock rotate transfer settings preferences prefs password";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    /// Signs in or out.
    Signs,
    Creates,
    /// Changes or removes something.
    Changes,
    /// A GET that is named like a removal. It may only show the page that asks.
    MayRemove,
    /// A POST that shows nothing of this.
    Unknown,
}

pub(crate) struct Operation {
    pub(crate) effect: Effect,
    /// The words of the route's last fixed segment and of the operation's name, in the singular.
    pub(crate) nouns: Vec<String>,
    /// Whether that segment is a plural.
    pub(crate) is_on_collection: bool,
}

pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_verb(word: &str) -> bool {
    [READING, CREATING, REMOVING, CHANGING, "bulk batch all many"]
        .iter()
        .any(|verbs| is_among(verbs, word))
}

impl Operation {
    pub(crate) fn of(call: &Call<'_>) -> Self {
        let fixed: Vec<&str> =
            call.route().filter(|(_, is_parameter)| !is_parameter).map(|(word, _)| word).collect();
        let last = fixed.last().copied().unwrap_or("");
        let is_on_collection =
            values::words(last).last().is_some_and(|word| values::singular(word) != *word);
        let mut names: Vec<Vec<String>> = call.sent.iter().flat_map(operation_names).collect();
        let is_named = !names.is_empty();
        // A custom verb, as in `/orders/12:cancel`.
        names.push(values::words(&format!("{last} {}", call.exchange.ending())));

        let has = |list: &str, name: &[String]| name.iter().any(|word| is_among(list, word));
        // `getClosedItems` and `search/archive` read, but `findAndModify` does not.
        let reads = |name: &&Vec<String>| {
            name.first().is_some_and(|word| is_among(READING, word)) && !has("and or", name)
        };
        let does =
            |list: &str| names.iter().filter(|name| !reads(name)).any(|name| has(list, name));
        let own_names = &names[..names.len() - usize::from(is_named)];
        let all_do = |list: &str| own_names.iter().all(|name| has(list, name));
        let (method, status) = (&*call.exchange.method, call.exchange.status);
        let is_graphql_query = call.sent.iter().any(|value| graphql(value).is_some())
            && !call.sent.iter().any(|value| graphql(value).is_some_and(has_mutation));
        let effect = match method {
            _ if is_graphql_query => Effect::Reads,
            _ if is_among(SAFE_METHODS, method) && does(REMOVING) => Effect::MayRemove,
            _ if is_among(SAFE_METHODS, method) => Effect::Reads,
            "POST" if does(REMOVING) => Effect::Changes,
            "POST" if does(CHANGING) && !all_do(CREATING) => Effect::Changes,
            "POST" if all_do(SIGNING) && status != Some(201) => Effect::Signs,
            "POST" if status == Some(201) || does(CREATING) => Effect::Creates,
            "POST" if all_do(READING) || fixed.contains(&"search") => Effect::Reads,
            "POST" => Effect::Unknown,
            _ => Effect::Changes,
        };
        // `/customers/bulk-delete` is about customers.
        let before = fixed
            .iter()
            .rev()
            .nth(1)
            .filter(|_| names[names.len() - 1].iter().any(|word| is_verb(word)));
        let nouns = names.iter().flatten().map(|word| values::singular(word));
        Self {
            effect,
            nouns: nouns.chain(before.map(|word| noun(word))).collect(),
            is_on_collection,
        }
    }

    /// Its verbs and nouns, for the name of a variable.
    pub(super) fn name(&self) -> String {
        self.nouns.join("_")
    }

    /// The kind of thing that it acts on: the first of its words that is no verb.
    pub(crate) fn subject(&self) -> Option<&str> {
        self.nouns.iter().map(String::as_str).find(|word| !is_verb(word))
    }

    pub(crate) fn is_about(&self, word: &str) -> bool {
        self.nouns.contains(&values::singular(word))
    }
}

pub(super) fn is_operation_field(value: &Value) -> bool {
    let depth = value.place.names().count();
    // Deeper in a body, `action` is data. The calls of a batch have a `method` each.
    (depth == 1
        || depth == 2 && value.place.name() == "method" && value.place.pattern() != value.place)
        && value.carrier != Carrier::Path
        && is_among(OPERATION_FIELDS, &values::words(value.place.name()).concat())
}

/// The words of each operation that a value names.
fn operation_names(value: &Value) -> Vec<Vec<String>> {
    match graphql(value) {
        Some(document) => root_fields(document).map(values::words).collect(),
        None if is_operation_field(value) => vec![values::words(&value.text)],
        None => Vec::new(),
    }
}

fn graphql(value: &Value) -> Option<&str> {
    let text = value.text.trim();
    let starts = ["{", "query", "mutation", "subscription", "fragment"];
    let is_document = value.place.name() == "query" || value.place == Place::Body;
    (is_document && text.ends_with('}') && starts.iter().any(|start| text.starts_with(start)))
        .then_some(text)
}

fn has_mutation(document: &str) -> bool {
    document.split(|c: char| !c.is_alphanumeric()).any(|word| word == "mutation")
}

/// The fields directly below a document's mutations. An alias counts too.
fn root_fields(document: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_mutation) = (0, false);
    let pieces = document.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    pieces.filter_map(move |piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_root = is_mutation && depth == 1 && !word.is_empty();
        is_mutation |= depth == 0 && word == "mutation";
        match piece.chars().next_back() {
            Some('{') => depth += 1,
            Some('}') => depth -= 1,
            Some('(') => depth += 2,
            Some(')') => depth -= 2,
            _ => {}
        }
        is_mutation &= depth > 0 || !piece.ends_with('}');
        is_root.then_some(word)
    })
}

//! What the words in a name or a description say about an operation.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::Op;

const VERBS: [(Op, &str); 4] = [
    (
        Op::Create,
        "add append book buy clone copy create deploy duplicate enrol enroll fork generate import \
         insert install make new place post provision publish purchase push register schedule send \
         signup submit upload",
    ),
    (
        Op::Read,
        "browse calculate check compare count describe display download estimate exists export \
         fetch filter find get history info inspect list load lookup ping preview print query read \
         retrieve return scan search select show test validate view",
    ),
    (
        Op::Update,
        "accept activate adjust advance amend apply approve archive assign associate attach block \
         cancel capture change checkout clear close complete confirm convert deactivate decline \
         decrement deny detach disable disconnect edit empty enable end finish increment invite join \
         kick leave link lock mark merge modify move open patch pause pay put refresh refund reject \
         reload rename renew reopen replace reset restart restore restrict resume retry rotate save \
         set share ship start stop suspend sync toggle transfer unarchive unassign unblock unlink \
         unlock unpublish update upsert verify write",
    ),
    (
        Op::Delete,
        "del delete deregister destroy discard drop erase expire invalidate prune purge remove revoke \
         terminate undeploy uninstall unregister",
    ),
];

const JAPANESE_VERBS: [(Op, &str); 4] = [
    (Op::Create, "新規登録 新規作成 登録 作成 追加 新規 生成 挿入 発行 投稿 取込 入力"),
    (Op::Read, "参照 照会 検索 表示 一覧 取得 閲覧 読込 読取 出力 印刷 確認 集計"),
    (Op::Update, "更新 変更 編集 修正 訂正 設定 承認 却下 開始 停止 取消 キャンセル"),
    (Op::Delete, "削除 消去 破棄 解除 抹消"),
];

/// Words after which a phrase no longer names its object, as in `findByStatus`.
const PREPOSITIONS: [&str; 11] =
    ["at", "by", "for", "from", "in", "into", "of", "on", "to", "using", "with"];
const FILLERS: [&str; 13] = [
    "a", "all", "an", "batch", "bulk", "current", "existing", "many", "multiple", "my", "new",
    "one", "the",
];

/// The operation that a lower-case English verb stands for.
pub(super) fn verb(word: &str) -> Option<Op> {
    static OPS: LazyLock<HashMap<&str, Op>> = LazyLock::new(|| {
        VERBS.iter().flat_map(|&(op, verbs)| verbs.split(' ').map(move |verb| (verb, op))).collect()
    });
    OPS.get(word).copied()
}

/// Each Japanese verb, the longer of two that overlap first.
pub(super) fn japanese_verbs() -> impl Iterator<Item = (&'static str, Op)> + Clone {
    JAPANESE_VERBS.iter().flat_map(|&(op, verbs)| verbs.split(' ').map(move |verb| (verb, op)))
}

/// The words of `addItem`, `add_item` or `Add item`, in lower case.
pub(super) fn split(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in text.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

pub(super) fn is_plural(word: &str) -> bool {
    word.ends_with('s') && !["ss", "us", "is"].iter().any(|ending| word.ends_with(ending))
}

/// What the singular and the plural of a name share, in any spelling.
pub(super) fn stem(name: &str) -> String {
    let mut stem = split(name).concat();
    if let Some(root) = stem.strip_suffix("ies") {
        return format!("{root}y");
    }
    if is_plural(&stem) {
        stem.pop();
    }
    // `boxes` has lost only its `s`, so `box` and `case` both lose a last `e`.
    if stem.ends_with("ie") {
        stem.replace_range(stem.len() - 2.., "y");
    }
    stem.trim_end_matches('e').into()
}

/// A verb with its object, as in `addItemToCart`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Phrase {
    pub(super) verb: String,
    pub(super) op: Op,
    /// Joined by `_`. It may be empty.
    pub(super) object: String,
}

impl Phrase {
    /// Reads a name that starts with its verb, in the imperative.
    pub(super) fn command(name: &str) -> Option<Self> {
        Self::from_words(&split(name), verb)
    }

    /// Reads a summary, whose verb may be in the third person: `Deletes a pet`.
    pub(super) fn sentence(text: &str) -> Option<Self> {
        let inflected = |word: &str| {
            let roots = [("", ""), ("s", ""), ("es", ""), ("ies", "y")].into_iter();
            roots
                .filter_map(|(ending, root)| Some(format!("{}{root}", word.strip_suffix(ending)?)))
                .find_map(|root| verb(&root))
        };
        Self::from_words(&split(text), inflected)
    }

    /// Reads an identifier, which starts or ends with its verb: `createPet`, `pets_create`.
    pub(super) fn identifier(name: &str) -> Option<Self> {
        let words = split(name);
        let trailing = || {
            let (last, object) = words.split_last()?;
            Some(Self { verb: last.clone(), op: verb(last)?, object: object.join("_") })
        };
        // Generated identifiers start with the HTTP method, which says nothing new.
        Self::from_words(&words, verb).filter(|phrase| phrase.verb != "post").or_else(trailing)
    }

    /// Reads Japanese, whose verb comes last: `注文を登録する`, `注文一覧画面`.
    pub(super) fn japanese(text: &str) -> Option<Self> {
        let found = japanese_verbs().filter_map(|(verb, op)| Some((text.rfind(verb)?, verb, op)));
        let (_, verb, op) =
            found.clone().max_by_key(|(at, verb, _)| (at + verb.len(), verb.len()))?;
        let first_verb = found.map(|(at, ..)| at).filter(|&at| at > 0).min().unwrap_or(0);
        let before = &text[..text.find('を').unwrap_or(usize::MAX).min(first_verb)];
        let is_particle = |c: char| ('ぁ'..='ん').contains(&c) || !c.is_alphanumeric();
        let noun = before.rsplit(is_particle).find(|noun| !noun.is_empty()).unwrap_or("");
        Some(Self { verb: verb.into(), op, object: noun.trim_end_matches("情報").into() })
    }

    fn from_words(words: &[String], op_of: impl Fn(&str) -> Option<Op>) -> Option<Self> {
        let start = words.iter().position(|word| !["batch", "bulk"].contains(&word.as_str()))?;
        let (verb, rest) = words[start..].split_first()?;
        let object =
            rest.iter().map(String::as_str).take_while(|word| !PREPOSITIONS.contains(word));
        let object: Vec<_> = object.filter(|word| !FILLERS.contains(word)).collect();
        Some(Self { verb: verb.clone(), op: op_of(verb)?, object: object.join("_") })
    }
}

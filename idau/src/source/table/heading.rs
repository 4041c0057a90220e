//! What a heading says about its column or row.

use super::cell::normalise;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Heading {
    Task,
    Store,
    Operations,
    /// A task's name, or its operations: only the cells can tell.
    Operation,
    /// A name, without saying of what.
    Name,
    Description,
    /// A number or code beside a name.
    Id,
    /// Remarks or groupings, by a word that could also be a store's name.
    Aside,
    /// A legend, remarks or totals, by a word that could not.
    Legend,
}

const HEADINGS: [(Heading, &str); 9] = [
    (
        Heading::Task,
        "task function feature process usecase screen endpoint api program transaction job \
         機能 処理 画面 業務 タスク プログラム バッチ ユースケース プロセス",
    ),
    (
        Heading::Store,
        "store datastore table entity entitie resource data dataobject \
         テーブル エンティティ エンティティー データ データストア ストア ファイル",
    ),
    (Heading::Operations, "crud ops access アクセス crud区分 操作区分 操作種別"),
    (Heading::Operation, "operation action command 操作"),
    (Heading::Name, "name 名前 名称"),
    (Heading::Description, "description summary purpose 説明 概要 内容 機能概要 処理概要 処理内容"),
    (Heading::Id, "id no number 番号 項番 連番 コード"),
    (
        Heading::Aside,
        "note comment count category group owner メモ 分類 大分類 中分類 区分 カテゴリ 担当 担当者",
    ),
    (Heading::Legend, "legend remark total 凡例 備考 注記 補足 合計 計 件数"),
];

impl Heading {
    /// Of a corner such as `機能＼テーブル`, the part before the stroke counts: it heads the rows.
    pub(super) fn of(text: &str) -> Option<Self> {
        let text = normalise(text);
        if text == "#" {
            return Some(Self::Id);
        }
        if text.starts_with('※') {
            return Some(Self::Legend);
        }
        let word = regkit_table::fold(text.split(['\\', '/', '¥', '(', ':']).next()?);
        let listed = |word: &str| {
            let has = |words: &str| words.split(' ').any(|known| known == word);
            HEADINGS.into_iter().find(|(_, words)| has(words)).map(|(heading, _)| heading)
        };
        let before =
            |endings: &[&str]| endings.iter().find_map(|ending| listed(word.strip_suffix(ending)?));
        listed(&word)
            .or_else(|| before(&["s", "name", "名", "名称", "論理名", "物理名"]))
            .or_else(|| before(&["id", "no", "番号", "コード"]).map(|_| Self::Id))
    }
}

use idau::source::{Table, TableConfig, TasksIn};
use idau::{Basis, CrudSource, Evidence, Matrix, Op, Position, SourceError};
use proptest::prelude::*;

use crate::{any_matrix, cells, seeded};

fn read(table: impl AsRef<[u8]>) -> Result<Matrix, SourceError> {
    Table::read("crud", table.as_ref())?.matrix()
}

#[test]
fn every_english_layout_gives_the_same_matrix() {
    for table in [
        "task,store,operations\nadd,cart,C\nadd,notes,RU\ndelete,cart,D",
        "add,cart,C\nadd,notes,RU\ndelete,cart,D",
        "Shop\n\nCRUD;Entity;Function name\nc;cart;add\nRead, Update;notes;\nd;Cart;delete",
        "Task,Table,Create,Read,Update,Delete\nadd,cart,x\n,notes,,x,x\ndelete,cart,,,,x",
        ",cart,notes\nadd,C,R/U\ndelete,D,",
        "ID,Task,cart,notes,Remarks\n1,add,C,UR,new\n2,delete,D,-,\n,Total,2,1,",
        "Entity,add,delete\ncart,C,D\nnotes,RU,",
        ",add,delete\ncart,C,D\nnotes,RU,",
        "cart,notes,Task\nC,RU,add\nD,,delete",
        "cart,Task,notes\nC,add,RU\nD,delete,",
        "Vorgang,Tabelle,Zugriff\nadd,cart,C\nadd,notes,RU\ndelete,cart,D",
        "Legend,C,create,R,read\n,cart,notes\nadd,C,R (if any) \nadd,,U*1\ndelete,D,",
        ",cart,,,,notes\n,C,R,U,D,C,R,U,D\nadd,C,,,,,R,U,\ndelete,,,,D",
        "# Shop\n\n| Task | `cart` | notes |\n|---|:-:|:-:|\n| add | **C** | R<br>U |\n| delete | D | |\n",
    ] {
        let matrix = read(table).unwrap_or_else(|error| panic!("{table}: {error}"));
        assert_eq!(cells(&matrix), ["add cart C", "add notes RU", "delete cart D"], "{table}");
    }
}

const JAPANESE: [&str; 3] = ["受注入力 受注 C", "受注入力 在庫 RU", "受注取消 受注 D"];

#[test]
fn every_japanese_layout_gives_the_same_matrix() {
    for table in [
        "CRUD図\n作成,山田,更新,2026/04/01\nNo.,機能ID,機能名,受注,在庫,備考\n1,F01,受注入力,Ｃ,Ｒ／Ｕ,要確認\n2,F02,受注取消,Ｄ,－,削除\n凡例,C:登録,R:参照,U:更新,D:削除",
        "機能＼テーブル,受注,在庫\n受注入力,登録,参照・更新\n受注取消,削除,",
        "テーブル名,受注入力,受注取消\n受注,C,D\n在庫,R U,",
        ",受注入力,受注取消\n受注,C,D\n在庫,RU,",
        "機能名,受注,,,,在庫,,,,備考\n,C,R,U,D,C,R,U,D,\n受注入力,○,,,,,〇,◯,,\n受注取消,,,,●,,,,,論理削除",
        ",,受注入力,受注取消\n受注,登録,○,\n,参照,,\n,更新,,\n,削除,,○\n在庫,登録,,\n,参照,○,\n,更新,○,×\n,削除,,",
        "テーブル,受注入力,,,,受注取消\n,C,R,U,D,C,R,U,D\n受注,○,,,,,,,○\n在庫,,○,○",
        "No,機能名,テーブル名,登録,参照,更新,削除\n1,受注入力,受注,○\n2,,在庫,,○,○\n3,受注取消,受注,,,,○",
    ] {
        let matrix = read(table).unwrap_or_else(|error| panic!("{table}: {error}"));
        assert_eq!(cells(&matrix), JAPANESE, "{table}");
    }
}

#[cfg(feature = "workbook")]
#[test]
fn a_workbook_may_have_a_cover_merged_headings_and_several_sheets()
-> Result<(), Box<dyn std::error::Error>> {
    let (mut book, plain) = (rust_xlsxwriter::Workbook::new(), rust_xlsxwriter::Format::new());
    book.add_worksheet().set_name("表紙")?.write(2, 2, "販売管理システム")?;
    let sheet = book.add_worksheet().set_name("受注")?;
    sheet.merge_range(0, 1, 0, 6, "CRUD図", &plain)?.merge_range(2, 1, 3, 1, "No", &plain)?;
    sheet.merge_range(2, 2, 3, 2, "機能名", &plain)?.merge_range(2, 3, 2, 6, "受注", &plain)?;
    sheet.write_row(3, 3, ["C", "R", "U", "D"])?.merge_range(4, 1, 4, 6, "受注業務", &plain)?;
    sheet.write_row(5, 1, ["1", "受注入力", "○"])?.write_row(
        6,
        1,
        ["2", "受注取消", "", "", "", "○"],
    )?;
    let sheet = book.add_worksheet().set_name("在庫")?;
    sheet.merge_range(0, 0, 1, 0, "機能", &plain)?.merge_range(0, 1, 0, 2, "マスタ", &plain)?;
    sheet.write_row(1, 1, ["在庫", "商品"])?.write_row(2, 0, ["受注入力", "RU"])?;

    let matrix = read(book.save_to_buffer()?)?;
    assert_eq!(cells(&matrix), JAPANESE);
    assert_eq!(
        matrix.cell("受注取消", "受注").unwrap().evidence[0].position.place,
        "受注, row 7, column G"
    );
    assert_eq!(matrix.unclassified().iter().map(|it| &it.subject).collect::<Vec<_>>(), ["表紙"]);
    Ok(())
}

#[test]
fn an_unknown_letter_names_its_row_and_column() {
    let error = read("task,cart,stock\nadd,C,R\n\npay,D,UX").unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"crud, row 4, column C: "UX" for "pay" and "stock" is not an operation; use C, R, U or D, or leave the cell empty"#
    );
    for (table, place) in [
        ("task,cart\nadd,Q\npay,D", "row 2, column B"),
        ("task,cart,stock\nadd,Q,R\npay,,U", "row 2, column B"),
        ("task,cart,stock\nadd,C,○\npay,D,", "row 2, column C"),
        ("task,cart\nadd,C\npay,maybe", "row 3, column B"),
        ("task,cart,\nadd,C,R", "row 2, column C"),
        ("task,store,operations\nadd,cart,Z", "row 2, column C"),
    ] {
        assert_eq!(read(table).unwrap_err().position.place, place, "{table}");
    }
    for table in ["a,b\n1,2", "store,operations\ncart,C", ""] {
        assert!(read(table).unwrap_err().problem.starts_with("no CRUD table found"), "{table}");
    }
}

#[test]
fn a_table_overrides_what_was_inferred() {
    let mut matrix = Matrix::default();
    for store in ["Carts", "Users", "Logs"] {
        matrix.add(
            "POST /carts/{id}",
            store,
            Evidence::inferred(Op::Create, "", Position::default()),
        );
    }
    let table = "task,store,operations\npost /carts/{cart},carts,RD\nPOST /v1/carts/{id},users,-";
    Table::read("", table.as_bytes()).unwrap().fill(&mut matrix).unwrap();
    assert_eq!(cells(&matrix), ["POST /carts/{id} Carts RD", "POST /carts/{id} Logs C"]);
}

#[test]
fn the_caller_can_say_which_way_a_grid_runs() {
    let mut config = TableConfig::default();
    config.tasks_in = Some(TasksIn::Columns);
    let table = Table::read("", &b",billing\nledger,C"[..]).unwrap().with_config(config);
    assert_eq!(cells(&table.matrix().unwrap()), ["billing ledger C"]);
}

#[test]
fn descriptions_give_suggestions() {
    let table = "name,description\ndeploy,Deploy a new web application\nlist,Lists the applications\n\
                 F01,顧客情報を削除する\n注文一覧画面,\nfrob,Miscellaneous";
    let matrix = read(table).unwrap();
    assert_eq!(
        cells(&matrix),
        ["F01 顧客 D", "deploy application C", "list application R", "注文一覧画面 注文 R"]
    );
    assert!(matrix.cells().all(|cell| cell.basis == Basis::Suggested));
    assert_eq!(matrix.unclassified()[0].subject, "frob");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_matrix_survives_being_a_grid(matrix in any_matrix(), turned: bool) {
        let mut sides = [matrix.tasks().collect::<Vec<_>>(), matrix.stores().collect()];
        sides.rotate_left(turned.into());
        let mut csv = format!("A title\n{},{}\n", if turned { "Table" } else { "Task" }, sides[1].join(","));
        for row in &sides[0] {
            let cell = |column: &&str| matrix.cell(row, column).or(matrix.cell(column, row));
            let letters = sides[1].iter().map(|column| cell(column).map_or(String::new(), |it| it.operations.into()));
            csv += &format!("{row},{}\n", letters.collect::<Vec<_>>().join(","));
        }
        prop_assert_eq!(cells(&read(csv)?), cells(&matrix));
    }

    #[test]
    fn no_table_panics(rows in prop::collection::vec(prop::collection::vec("|C|R|U|D|○|x|1|task|store|crud|No|備考|name|summary", 0..7), 0..7)) {
        let _ = read(rows.iter().map(|row| row.join(",") + "\n").collect::<String>());
    }
}
